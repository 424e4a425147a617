#include "yoke/methods/multigrid/aggregation/roots.hpp"

#include <algorithm>
#include <numeric>

#include "support/places.hpp"
#include "support/reference.hpp"

namespace yoke {
namespace {

YOKE_SUITE(RootSearch, every_place());

/// Each node in the order of priority becomes a root, unless a root has taken it or a neighbour.
std::vector<std::uint8_t> greedy_roots(const HostMatrix& graph) {
  std::vector<Index> order(graph.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [](Index i) { return hash_of(i); });
  std::vector<bool> is_taken(graph.rows);
  std::vector<std::uint8_t> turns(graph.rows, turn_out);
  for (const Index i : order) {
    Row around = row_of(graph, i);
    around.emplace_back(i, 1);
    if (std::ranges::any_of(around, [&](const auto& entry) { return is_taken[entry.first]; }))
      continue;
    for (const auto& [j, value] : around) is_taken[j] = true;
    turns[i] = turn_root;
  }
  return turns;
}

/// With every entry as a mutual connection, and every node as a candidate.
std::vector<std::uint8_t> found_roots(const Matrix<double>& graph) {
  const Layout& nodes = *graph.rows();
  StrongConnections strong{*graph.pattern(), {}, graph.lanes(8)};
  Roots roots(graph.rows());
  for (int p = 0; p < nodes.parts(); ++p) {
    const std::vector<std::uint8_t> weights(graph[p].entries, StrengthGraph::mutual);
    strong.weights.emplace_back(nodes.device(p), weights);
    std::vector<std::uint8_t> turns(nodes.rows(p));
    for (Index i = 0; i < nodes.rows(p); ++i) turns[i] = turn_of(nodes.first(p) + i);
    write_values(nodes.device(p), roots.turns[p].data(), turns.data(), turns.size());
  }
  find_roots(strong, false, roots);
  std::vector<std::uint8_t> all;
  for (int p = 0; p < nodes.parts(); ++p) {
    const auto own = read_values(nodes.device(p), roots.turns[p].data(), nodes.rows(p));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

TEST_P(RootSearch, FindsTheGreedySetOfAGrid) {
  // A GPU takes the nodes of the largest in groups.
  const Index largest = GetParam().device == "gpu" ? 1100 : 150;
  for (const Index side : {3, 7, 41, largest}) {
    const HostMatrix grid = diffusion({.side = side});
    EXPECT_TRUE(found_roots(on_device(grid)) == greedy_roots(grid)) << side;
  }
}

TEST_P(RootSearch, FindsTheGreedySetOfAGraphThatIsNotSymmetric) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    const auto nodes = static_cast<Index>(50 + 331 * seed);
    const HostMatrix graph = random_matrix(nodes, nodes, {0, 2, 1, 4, 0, 3, 45}, seed);
    EXPECT_TRUE(found_roots(on_device(graph)) == greedy_roots(graph)) << seed;
  }
}

}  // namespace
}  // namespace yoke
