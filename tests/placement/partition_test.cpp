#include "yoke/sparse/ordering/partition.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "support/reference.hpp"
#include "yoke/sparse/ordering/host_order.hpp"

namespace yoke {
namespace {

using testing::ElementsAre;

constexpr std::array quarters{1.0, 1.0, 1.0, 1.0};

std::vector<Index> in_order(Index count) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<Index> random_order(Index count) {
  const std::vector<double> keys = random_values(count, 1);
  std::vector<Index> order = in_order(count);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  return order;
}

/// The entries that couple one range to another.
GlobalIndex entries_cut(const HostMatrix& matrix, const Partition& found) {
  const HostMatrix a = found.order.empty() ? matrix : permuted(matrix, found.order, 1, 1);
  GlobalIndex cut = 0;
  for (Index first = 0; const Index rows : found.rows) {
    cut += std::count_if(a.column_of.begin() + a.row_starts[first],
                         a.column_of.begin() + a.row_starts[first + rows],
                         [&](Index column) { return column < first || column >= first + rows; });
    first += rows;
  }
  return cut;
}

void expect_balanced_permutation(Partition found, Index rows) {
  EXPECT_EQ(std::accumulate(found.rows.begin(), found.rows.end(), 0), rows);
  for (const Index count : found.rows) EXPECT_NEAR(count, rows / 4.0, rows / 40.0);
  std::sort(found.order.begin(), found.order.end());
  EXPECT_EQ(found.order, in_order(rows));
}

TEST(CutRows, BalancesEntriesAndNotRows) {
  const HostMatrix a = random_matrix(6, 100, {11, 3, 1, 1, 1, 1}, 1);
  EXPECT_THAT(cut_rows(a, 0, 6, std::array{1.0, 1.0}, 1), ElementsAre(1, 5));
}

TEST(CutRows, KeepsNodesWholeAndGivesNothingForNoShare) {
  const HostMatrix a = random_matrix(30, 100, {2}, 1);
  EXPECT_THAT(cut_rows(a, 3, 24, std::array{0.0, 1.0, 0.0, 1.0, 0.0}, 3),
              ElementsAre(0, 12, 0, 9, 0));
}

TEST(CutRows, TakesFewerRowsThanShares) {
  EXPECT_THAT(cut_rows(random_matrix(1, 9, {2}, 1), 0, 1, quarters, 1), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(cut_rows(HostMatrix(), 0, 0, quarters, 1), ElementsAre(0, 0, 0, 0));
}

TEST(Partition, LeavesAGoodOrderAlone) {
  EXPECT_TRUE(partition(diffusion({.side = 80}), quarters, 1, true).order.empty());
}

TEST(Partition, FindsNarrowFrontsInAShuffledGrid) {
  const HostMatrix a = permuted(diffusion({.side = 80}), random_order(6400), 1, 1);
  const Partition found = partition(a, quarters, 1, false);
  expect_balanced_permutation(found, a.rows);
  EXPECT_LT(entries_cut(a, found), 12 * 80);
}

TEST(Partition, ReachesRowsThatNothingPointsTo) {
  const HostMatrix a = random_matrix(5000, 5000, {0, 1, 3}, 1);
  for (const bool may_call_metis : {false, true}) {
    Partition found = partition(a, std::array{1.0, 0.0, 1.0}, 1, may_call_metis);
    std::sort(found.order.begin(), found.order.end());
    EXPECT_EQ(found.order, in_order(a.rows));
    EXPECT_THAT(found.rows, ElementsAre(testing::Gt(1000), 0, testing::Gt(1000)));
  }
}

TEST(Partition, MetisBeatsFrontsThatAreWide) {
#ifndef YOKE_TESTS_WITH_MPI
  GTEST_SKIP() << "this build has no METIS";
#endif
  const HostMatrix grid = diffusion({.side = 80});
  const std::vector<Index> far = random_order(grid.rows);
  const HostMatrix a = matrix_from_rows(grid.rows, grid.rows, [&](Index i) {
    Row row = row_of(grid, i);
    if (i % 3 == 0) row.emplace_back(far[i], -1);
    return row;
  });
  const Partition found = partition(a, quarters, 1, true);
  expect_balanced_permutation(found, a.rows);
  EXPECT_LT(2 * entries_cut(a, found), entries_cut(a, partition(a, quarters, 1, false)));
}

/// The textbook's search, with a queue, which starts again at the lowest node that it has not seen.
/// A node's first row stands for it.
std::vector<Index> order_by_queue(const HostMatrix& a, int block,
                                  const std::vector<Index>& left_out) {
  std::set<Index> seen(left_out.begin(), left_out.end());
  std::vector<Index> order;
  std::size_t next = 0;
  for (Index seed = 0; seed < a.rows / block; ++seed) {
    if (seen.insert(seed).second) order.push_back(seed);
    for (; next < order.size(); ++next) {
      const Index row = order[next] * block;
      for (GlobalIndex k = a.row_starts[row]; k < a.row_starts[row + 1]; ++k) {
        if (seen.insert(a.column_of[k] / block).second) order.push_back(a.column_of[k] / block);
      }
    }
  }
  return order;
}

// A random graph has fronts of every width, and its empty rows make many components.
TEST(BreadthFirst, FindsTheSameLevelsWithAnyThreads) {
  const std::vector<Index> left_out{5, 77, 1234};
  for (const int block : {1, 2, 3}) {
    const HostMatrix a = random_matrix(36000, 36000, {4, 0, 3, 19, 2}, block);
    const LevelStructure alone = breadth_first(a, block, 0, left_out);
    EXPECT_EQ(alone.order, order_by_queue(a, block, left_out));
    for (const int threads : {2, 3, 16}) {
      const LevelStructure shared = breadth_first(a, block, 0, left_out, threads);
      EXPECT_EQ(shared.order, alone.order);
      EXPECT_EQ(shared.level_starts, alone.level_starts);
      EXPECT_EQ(shared.component_starts, alone.component_starts);
    }
  }
}

TEST(LocalOrder, BringsAShuffledGridsNeighboursClose) {
  constexpr Index side = 370;
  const HostMatrix grid = diffusion({.side = side});
  EXPECT_TRUE(local_order(grid, 1, 2).empty());
  const HostMatrix shuffled = permuted(grid, random_order(grid.rows), 1, 2);
  std::vector<Index> order = local_order(shuffled, 1, 2);
  ASSERT_EQ(order.size(), grid.rows);
  const HostMatrix a = permuted(shuffled, order, 1, 2);
  for (Index i = 0; i < a.rows; ++i) ASSERT_LT(i - a.column_of[a.row_starts[i]], 4 * side);
  std::sort(order.begin(), order.end());
  EXPECT_EQ(order, in_order(a.rows));
}

// Refinement numbers the old nodes first, and then each kind of new node in turn.
TEST(LocalOrder, JoinsKindsOfNodesThatLieApart) {
  constexpr Index kinds = 8;
  constexpr Index each = 20000;
  const HostMatrix apart = matrix_from_rows(kinds * each, kinds * each, [](Index i) {
    Row row;
    for (Index kind = 0; kind < kinds; ++kind) row.emplace_back(kind * each + i % each, 1);
    return row;
  });
  const std::vector<Index> order = local_order(apart, 1, 2);
  ASSERT_EQ(order.size(), apart.rows);
  const HostMatrix a = permuted(apart, order, 1, 2);
  for (Index i = 0; i < a.rows; ++i) ASSERT_LT(i - a.column_of[a.row_starts[i]], kinds);
}

TEST(LocalOrder, LeavesAGraphThatHasNone) {
  EXPECT_TRUE(local_order(random_matrix(140000, 140000, {6}, 1), 1, 2).empty());
}

TEST(Permuted, MovesRowsAndColumnsNodeByNode) {
  const HostMatrix a = random_matrix(300, 300, {0, 5, 9, 200}, 1);
  const std::vector<Index> order = random_order(100);
  const HostMatrix p = matrix_from_rows(300, 300, [&](Index i) {
    return Row{{3 * order[i / 3] + i % 3, 1}};
  });
  EXPECT_TRUE(same_matrix(permuted(a, order, 3, 2), product(product(p, a), transposed(p))));
}

}  // namespace
}  // namespace yoke
