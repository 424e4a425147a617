// Every rank knows the whole system and its answer, but gives Yoke only its own rows.
#include <mpi.h>

#include <cmath>
#include <yoke/yoke.hpp>

#include "api/caller.hpp"

namespace api_test {
namespace {

constexpr int side = 24;
constexpr int rows = side * side;

/// The rows of one rank. Shares are uneven.
struct Share {
  explicit Share(MPI_Comm chosen = MPI_COMM_WORLD, int empty_ranks = 0) : communicator(chosen) {
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);
    empty_ranks = std::min(empty_ranks, size - 1);
    const auto start = [&](int of_rank) {
      const double part = 1.0 * std::max(0, of_rank - empty_ranks) / (size - empty_ranks);
      return static_cast<int>(rows * part * part);
    };
    first = start(rank);
    count = start(rank + 1) - first;
  }

  Matrix of(const Matrix& a) const {
    Matrix own{count, {}, {}, {}};
    for (int k = 0; k < a.entries(); ++k) {
      const int row = a.row_of[k] - first;
      if (row >= 0 && row < count) own.add(row, a.column_of[k], a.values[k]);
    }
    return own;
  }

  Vector of(const Vector& columns) const {
    Vector own;
    for (auto from = columns.begin(); from != columns.end(); from += rows) {
      own.insert(own.end(), from + first, from + first + count);
    }
    return own;
  }

  Vector whole(const Vector& own) const {
    Vector all(rows);
    std::copy(own.begin(), own.end(), all.begin() + first);
    MPI_Allreduce(MPI_IN_PLACE, all.data(), rows, MPI_DOUBLE, MPI_SUM, communicator);
    return all;
  }

  Caller solver(const Place& place = {}) const {
    Caller result(place);
    EXPECT_TRUE(result.ok(yoke_set_communicator(result, MPI_Comm_c2f(communicator))));
    return result;
  }

  testing::AssertionResult is_solved(const Caller& solver, const Matrix& a, int columns = 1) const {
    const Vector truth = random_vector(rows * columns, 1);
    Vector x;
    auto result = solver.ok(solver.apply(yoke_solve, of(product(a, truth)), x, columns));
    if (!result || distance(x, of(truth)) < accuracy) return result;
    return testing::AssertionFailure() << "x is off by " << distance(x, of(truth));
  }

  bool is_last() const { return rank == size - 1; }

  MPI_Comm communicator;
  int rank = 0;
  int size = 0;
  int first = 0;
  int count = 0;
};

// No test returns early, since the other ranks would wait for it.
class OnRanks : public AtEachPlace {};
INSTANTIATE_TEST_SUITE_P(Places, OnRanks, testing::ValuesIn(places()), name_of_place);

TEST_P(OnRanks, EachGivesItsRowsOrNone) {
  for (const int empty_ranks : {0, 1, 2}) {
    SCOPED_TRACE(empty_ranks);
    const Share share(MPI_COMM_WORLD, empty_ranks);
    const Caller solver = share.solver(GetParam());
    EXPECT_TRUE(solver.ok(solver.give_csr(share.of(grid(side)))));
    EXPECT_TRUE(share.is_solved(solver, grid(side), 3));
    EXPECT_EQ(solver.reported("ranks"), std::getenv("YOKE_EXPECTED_RANKS"));
    EXPECT_EQ(solver.reported("rows"), std::to_string(rows));

    const Matrix first = share.of(scrambled(grid(side, 0.5), 1));
    EXPECT_TRUE(solver.ok(solver.give_coo(first, YOKE_INDEX_64 | YOKE_ONE_BASED)));
    EXPECT_TRUE(share.is_solved(solver, grid(side, 0.5)));
    EXPECT_TRUE(solver.ok(solver.update(share.of(scrambled(grid(side, 0.6), 1)).values)));
    EXPECT_TRUE(share.is_solved(solver, grid(side, 0.6)));
    EXPECT_NE(solver.reported("kept"), "nothing");
  }
}

TEST_P(OnRanks, EachGivesItsRowsOfBlocksOrNone) {
  for (const int empty_ranks : {0, 2}) {
    const Share share(MPI_COMM_WORLD, empty_ranks);
    const Caller solver = share.solver(GetParam());
    solver.set("method", "point-implicit");
    for (const unsigned seed : {1, 2}) {
      const Blocks whole = random_blocks(grid(side), 3, false, seed);
      const std::vector<int> starts = row_starts(whole.nodes);
      const int first = starts[share.first];
      const int count = starts[share.first + share.count] - first;
      const Blocks own{share.of(whole.nodes), 3, false, slice(whole.values, 9 * first, 9 * count)};
      EXPECT_TRUE(solver.ok(seed == 1 ? solver.give_bsr(own) : solver.update(own.values)));

      const Vector truth = random_vector(3 * rows, 1);
      const auto own_rows = [&](const Vector& x) {
        return slice(x, 3 * share.first, 3 * share.count);
      };
      Vector x;
      EXPECT_TRUE(
          solver.ok(solver.apply(yoke_solve, own_rows(product(whole.spelt_out(), truth)), x)));
      EXPECT_LT(distance(x, own_rows(truth)), accuracy);
      EXPECT_EQ(solver.reported("kept"), seed == 1 ? "nothing" : "ordering");
    }
  }
}

TEST_P(OnRanks, APatternThatChangesOnOneRankRebuildsAll) {
  const Share share;
  const Caller solver = share.solver(GetParam());
  Matrix a = grid(side);
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(solver.ok(solver.give_coo(share.of(a))));
    EXPECT_TRUE(share.is_solved(solver, a));
    EXPECT_EQ(solver.reported("kept"), "nothing");
    a.add(rows - 1, 0, -0.5);
  }
}

TEST_P(OnRanks, AnOperatorMayCommunicate) {
  struct Context {
    Share share;
    Place place;
    Matrix a = rough_grid(side, 1.3, 1);
  } context{Share(), GetParam()};
  const yoke_operator apply = [](void* address, const double* x, double* y) {
    const auto& [share, place, a] = *static_cast<Context*>(address);
    const Vector own = share.of(product(a, share.whole(fetch(place, x, share.count))));
    copy_bytes(place, y, own.data(), own.size() * sizeof(double));
    return 0;
  };
  const Share& share = context.share;
  const Caller solver = share.solver(GetParam());
  solver.set("method", "cg");
  EXPECT_TRUE(solver.ok(yoke_set_operator(solver, share.count, apply, &context, GetParam().flag)));
  EXPECT_TRUE(share.is_solved(solver, context.a));
  EXPECT_TRUE(solver.ok(solver.give_csr(share.of(grid(side)))));
  EXPECT_TRUE(share.is_solved(solver, context.a));
}

TEST(Ranks, ThePreconditionerIsSymmetricAcrossRanks) {
  const Share share;
  const Caller solver = share.solver();
  EXPECT_TRUE(solver.ok(solver.give_csr(share.of(grid(side)))));
  const auto precondition = [&](const Vector& b) {
    Vector x;
    EXPECT_TRUE(solver.ok(solver.apply(yoke_precondition, share.of(b), x)));
    return share.whole(x);
  };
  const Vector u = random_vector(rows, 1);
  const Vector v = random_vector(rows, 2);
  const double one_way = dot(u, precondition(v));
  EXPECT_NEAR(one_way / dot(v, precondition(u)), 1, 1e-5);
  EXPECT_LT(distance(precondition(product(grid(side), u)), u), 0.5);
}

TEST(Ranks, AFaultOnOneFailsAllAndChangesNothing) {
  const Share share;
  const Caller solver = share.solver();
  const Matrix own = share.of(grid(side));
  EXPECT_TRUE(solver.ok(solver.give_csr(own)));

  Matrix wrong = own;
  wrong.values = scaled(own.values, 2);
  if (share.is_last()) wrong.column_of[3] = 12345;
  EXPECT_TRUE(solver.fails(solver.give_csr(wrong), "12345"));
  if (share.is_last()) wrong.values[3] = NAN;
  EXPECT_TRUE(solver.fails(solver.update(wrong.values), "finite"));

  Vector x;
  Vector b(share.count, 1);
  if (share.is_last()) b[0] = NAN;
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, b, x), "finite"));
  b.assign(share.count + int{share.is_last()}, 1);
  EXPECT_TRUE(solver.fails(solver.apply(yoke_solve, b, x), "must"));
  EXPECT_TRUE(solver.fails(
      yoke_solve(solver, share.is_last() ? -1 : share.count, 1, b.data(), x.data(), 0), "-1"));
  EXPECT_TRUE(share.is_solved(solver, grid(side)));
}

TEST(Ranks, OneThatStopsStopsAll) {
  const Share share;
  for (int stop_at : {0, 3}) {
    const Caller solver = share.solver();
    if (!share.is_last()) stop_at = -1;
    const yoke_progress watch = [](void* at, int iterations, double) {
      return int{iterations == *static_cast<int*>(at)};
    };
    EXPECT_TRUE(solver.ok(yoke_set_progress(solver, watch, &stop_at)));
    EXPECT_TRUE(solver.ok(solver.give_csr(share.of(grid(side)))));
    Vector x;
    EXPECT_TRUE(
        solver.fails(solver.apply(yoke_solve, Vector(share.count, 1), x), "stop", YOKE_STOPPED));
    stop_at = -1;
    EXPECT_TRUE(share.is_solved(solver, grid(side)));
  }
}

TEST(Ranks, CommunicatorsSolveApartAndMayBeFreed) {
  const Share world;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, -world.rank, &half);
  const Share share(half);
  const Caller solver = share.solver();
  MPI_Comm_free(&half);
  const Matrix a = rough_grid(side, 2, world.rank % 2);
  EXPECT_TRUE(solver.ok(solver.give_csr(share.of(a))));
  EXPECT_TRUE(share.is_solved(solver, a));
}

TEST(Ranks, WithoutACommunicatorASolveIsLocal) {
  const Caller solver;
  const Matrix a = grid(side + Share().rank);
  EXPECT_TRUE(solver.ok(solver.give_csr(a)));
  EXPECT_TRUE(solver.solves(a));
  EXPECT_TRUE(solver.fails(yoke_set_communicator(solver, MPI_Comm_c2f(MPI_COMM_WORLD)), "before"));
}

TEST(Ranks, TheNullCommunicatorIsRefused) {
  const Caller solver;
  EXPECT_TRUE(solver.fails(yoke_set_communicator(solver, MPI_Comm_c2f(MPI_COMM_NULL)), "null"));
}

TEST(Ranks, CppArraysThatDoNotFitOnOneFailAll) {
  const Share share;
  const Matrix own = share.of(grid(side));
  const Vector truth = random_vector(rows, 1);
  const Vector b = share.of(product(grid(side), truth));
  Vector x(share.count + int{share.is_last()});
  yoke::Solver solver;
  solver.set("rtol", 1e-11);
  solver.set_communicator(MPI_Comm_c2f(MPI_COMM_WORLD));
  solver.set_csr(row_starts(own), own.column_of, own.values);
  EXPECT_THROW(solver.solve(b, x), yoke::InputError);
  x.resize(share.count);
  solver.solve(b, x);
  EXPECT_LT(distance(x, share.of(truth)), accuracy);
}

}  // namespace
}  // namespace api_test

int main(int count, char** arguments) {
  using namespace api_test;
  MPI_Init(&count, &arguments);
  launched_communicator = MPI_Comm_c2f(MPI_COMM_WORLD);
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&count, arguments);
  const int failed = RUN_ALL_TESTS();

  // This one is destroyed after MPI has ended, as a user's is at the end of main.
  const Share share;
  const Caller late = share.solver();
  const bool solved =
      late.ok(late.give_csr(share.of(grid(side)))) && share.is_solved(late, grid(side));
  MPI_Finalize();
  return solved ? failed : EXIT_FAILURE;
}
