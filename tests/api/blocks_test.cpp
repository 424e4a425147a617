#include <cmath>
#include <map>
#include <yoke/yoke.hpp>

#include "api/caller.hpp"

namespace api_test {
namespace {

constexpr int nodes_a_side = 8;

/// Only blocks whose columns ascend stay on a GPU.
Matrix sorted_grid(int length) {
  const Matrix a = grid(length);
  std::map<std::pair<int, int>, double> entries;
  for (int k = 0; k < a.entries(); ++k) entries[{a.row_of[k], a.column_of[k]}] = a.values[k];
  Matrix sorted{a.rows, {}, {}, {}};
  for (const auto& [place, value] : entries) sorted.add(place.first, place.second, value);
  return sorted;
}

class BlockInput : public AtEachPlace {};
INSTANTIATE_TEST_SUITE_P(Places, BlockInput, testing::ValuesIn(places()), name_of_place);

TEST_P(BlockInput, TakesEveryLayoutAndNewValuesInTheSame) {
  for (const Matrix& nodes :
       {sorted_grid(nodes_a_side), grouped_by_row(scrambled(grid(nodes_a_side), 1))}) {
    for (const int flags : {0, YOKE_ROW_MAJOR, YOKE_ONE_BASED | YOKE_INDEX_64}) {
      SCOPED_TRACE(flags);
      const Caller solver(GetParam());
      solver.set("method", "point-implicit");
      const Blocks first = random_blocks(nodes, 5, flags == YOKE_ROW_MAJOR, 1);
      ASSERT_TRUE(solver.ok(solver.give_bsr(first, flags)));
      EXPECT_TRUE(solver.solves(first.spelt_out()));
      EXPECT_EQ(solver.reported("rows"), std::to_string(5 * nodes_a_side * nodes_a_side));

      const Blocks second = random_blocks(nodes, 5, flags == YOKE_ROW_MAJOR, 2);
      ASSERT_TRUE(solver.ok(solver.update(second.values)));
      EXPECT_TRUE(solver.solves(second.spelt_out()));
      EXPECT_EQ(solver.reported("kept"), "ordering");
    }
  }
}

TEST_P(BlockInput, IsTransposedThroughNewValuesAndSettings) {
  for (const int size : {1, 3}) {
    const Caller solver(GetParam());
    for (const unsigned seed : {1U, 2U, 3U}) {
      SCOPED_TRACE(seed);
      const Blocks a = random_blocks(sorted_grid(nodes_a_side), size, false, seed);
      ASSERT_TRUE(solver.ok(seed == 1 ? solver.give_bsr(a) : solver.update(a.values)));
      if (seed == 3) solver.set("placement.parts", "2");
      Matrix mirror = a.spelt_out();
      std::swap(mirror.row_of, mirror.column_of);
      const Vector truth = random_vector(mirror.rows, seed);
      Vector x(truth.size());
      ASSERT_TRUE(
          solver.ok(solver.apply(yoke_solve, product(mirror, truth), x, 1, YOKE_TRANSPOSE)));
      EXPECT_LT(distance(x, truth), 1e-7);
      EXPECT_TRUE(solver.solves(a.spelt_out()));
    }
  }
}

TEST_P(BlockInput, StaysOnItsGpu) {
  const Caller solver(GetParam());
  const Blocks a = random_blocks(sorted_grid(nodes_a_side), 5, false, 1);
  ASSERT_TRUE(solver.ok(solver.give_bsr(a)));
  EXPECT_TRUE(solver.solves(a.spelt_out()));
  const std::string report = yoke_report(solver);
  EXPECT_NE(report.find("point-implicit"), std::string::npos);
  const std::size_t host_bytes = report.find("\"cpu\":", report.find("peak_bytes")) + 6;
  EXPECT_EQ(std::stol(report.substr(host_bytes)) == 0,
            GetParam().flag == YOKE_ON_DEVICE && std::string(GetParam().device) != "cpu");
}

TEST_P(BlockInput, MayChangeItsSizeAndGiveWayToScalars) {
  const Caller solver(GetParam());
  for (const int size : {3, 2, 1}) {
    const Blocks a = random_blocks(sorted_grid(nodes_a_side), size, false, size);
    ASSERT_TRUE(solver.ok(solver.give_bsr(a)));
    EXPECT_TRUE(solver.solves(a.spelt_out()));
  }
  ASSERT_TRUE(solver.ok(solver.give_csr(grid(nodes_a_side))));
  EXPECT_TRUE(solver.solves(grid(nodes_a_side)));
}

TEST_P(BlockInput, MultigridFollowsNewValues) {
  const Caller solver(GetParam());
  Blocks a{sorted_grid(24), 2, false, {}};
  for (const double value : a.nodes.values)
    a.values.insert(a.values.end(), {2 * value, value, value, 3 * value});
  ASSERT_TRUE(solver.ok(solver.give_bsr(a)));
  EXPECT_TRUE(solver.solves(a.spelt_out()));
  a.values = scaled(a.values, 7);
  ASSERT_TRUE(solver.ok(solver.update(a.values)));
  EXPECT_TRUE(solver.solves(a.spelt_out()));
  EXPECT_EQ(solver.reported("kept"), "coarse_levels");
}

TEST_P(BlockInput, FixedSweepsNeverUseOldValues) {
  const Caller solver(GetParam());
  solver.set("method", "point-implicit");
  solver.set("iterations", "40");
  solver.set("reuse", "all");
  for (const unsigned seed : {1, 2, 3}) {
    if (seed == 3) solver.set("iterations", nullptr);
    const Blocks a = random_blocks(sorted_grid(nodes_a_side), 4, false, seed);
    ASSERT_TRUE(solver.ok(solver.give_bsr(a)));
    EXPECT_TRUE(solver.solves(a.spelt_out()));
  }
}

TEST_P(BlockInput, RefusesBadBlocksAndKeepsTheOld) {
  const Caller solver(GetParam());
  const Blocks a = random_blocks(sorted_grid(nodes_a_side), 3, false, 1);
  ASSERT_TRUE(solver.ok(solver.give_bsr(a)));
  Blocks bad = a;
  bad.values[9 + 1] = NAN;  // Of the first row's second block, and below its corner.
  EXPECT_TRUE(solver.fails(solver.update(bad.values), "row 1, column 3"));
  EXPECT_TRUE(solver.fails(solver.give_bsr(bad), "row 1, column 3"));
  EXPECT_TRUE(solver.fails(solver.update(a.nodes.values), "new values"));
  EXPECT_TRUE(solver.fails(solver.give_bsr(a, YOKE_COMPLEX), "must be real"));
  bad = a;
  bad.nodes.column_of.back() = nodes_a_side * nodes_a_side;
  EXPECT_TRUE(solver.fails(solver.give_bsr(bad), "column index 64"));
  bad.size = 0;
  EXPECT_TRUE(solver.fails(solver.give_bsr(bad), "block size is 0"));
  EXPECT_TRUE(solver.solves(a.spelt_out()));
}

TEST(CppBlocks, AreTakenInEitherOrderAndCounted) {
  const std::vector<int> starts{1, 2};
  const std::vector<int> columns{1};
  const Vector block{0, 1, 2, 0};
  Vector x(2);
  yoke::Solver solver;
  solver.set("method", "point-implicit");
  solver.set_bsr(2, starts, columns, block, yoke::Order::row_major, yoke::Base::one);
  solver.solve(Vector{6, 8}, x);
  EXPECT_LT(distance(x, Vector{4, 6}), accuracy);
  solver.set_bsr(2, starts, columns, block, yoke::Order::column_major, yoke::Base::one);
  solver.solve(Vector{6, 8}, x);
  EXPECT_LT(distance(x, Vector{8, 3}), accuracy);
  EXPECT_THROW(solver.set_bsr(3, starts, columns, block, yoke::Order::row_major, yoke::Base::one),
               yoke::InputError);
}

}  // namespace
}  // namespace api_test
