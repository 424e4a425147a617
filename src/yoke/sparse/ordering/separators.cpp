#include "yoke/sparse/ordering/separators.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "yoke/core/large_arrays.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/sparse/ordering/host_order.hpp"

namespace yoke {
namespace {

// What a separator of s rows costs, in s² entries and s³ flops, with the rows around it in its
// front. They are fitted to METIS's orderings of meshes in two and three dimensions.
constexpr double entries_per_square = 2.5;
constexpr double flops_per_cube = 3;

/// On the first rank. It need have no values.
HostMatrix pattern_on_host(const Matrix<double>& matrix) {
  if (matrix.rows()->pieces() > 1) return download(matrix);
  const std::vector<Index> starts = matrix.pattern()->starts[0].to_host();
  HostMatrix pattern;
  pattern.rows = pattern.columns = matrix[0].rows;
  pattern.row_starts.assign(starts.begin(), starts.end());
  pattern.column_of = large_array<Index>(matrix[0].entries);
  matrix.device(0).copy_to_host(pattern.column_of.data(), matrix[0].column_of,
                                pattern.column_of.size() * sizeof(Index));
  return pattern;
}

/// A few dense rows are eliminated last and cost little, but a search would take them as shortcuts.
std::vector<Index> dense_nodes(const HostMatrix& matrix, int block) {
  const double longest =
      std::max(10 * std::sqrt(matrix.rows), 10.0 * matrix.entries() / matrix.rows);
  std::vector<Index> dense;
  for (Index row = 0; row < matrix.rows; row += block) {
    if (matrix.row_starts[row + 1] - matrix.row_starts[row] > longest) dense.push_back(row / block);
  }
  return dense;
}

/// By the degrees of a sample of the nodes.
bool looks_like_network(const HostMatrix& matrix, int block, const std::vector<Index>& nodes) {
  const std::size_t samples = std::min<std::size_t>(nodes.size(), 2000);
  double mean = 0;
  double mean_square = 0;
  for (std::size_t k = 0; k < samples; ++k) {
    double degree = 0;
    for_each_neighbour(matrix, block, nodes[k * nodes.size() / samples], [&](Index) { ++degree; });
    mean += degree / samples;
    mean_square += degree * degree / samples;
  }
  return mean < 3.5 || (mean < 15 && mean_square > 1.25 * mean * mean);
}

/// The last node that was reached in the largest component.
Index peripheral_node(const LevelStructure& levels) {
  Index largest = 0;
  Index node = 0;
  for (std::size_t c = 0; c + 1 < levels.component_starts.size(); ++c) {
    const Index end = levels.component_starts[c + 1];
    if (end - levels.component_starts[c] <= largest) continue;
    largest = end - levels.component_starts[c];
    node = levels.order[end - 1];
  }
  return node;
}

class LevelSeparators {
 public:
  LevelSeparators(const HostMatrix& matrix, int block, const LevelStructure& levels)
      : matrix_(matrix), block_(block), levels_(levels), place_(matrix.rows / block, -1) {
    for (Index k = 0; k < std::ssize(levels.order); ++k) place_[levels.order[k]] = k;
  }

  /// The nodes that separate the level of a place in the order from the next level: George and Liu,
  /// "An automatic nested dissection algorithm for irregular finite element problems".
  [[nodiscard]] Index size_at(Index place) const {
    const auto next = std::ranges::upper_bound(levels_.level_starts, place);
    Index count = 0;
    for (Index k = next[-1]; k < *next; ++k) {
      bool leads_on = false;
      for_each_neighbour(matrix_, block_, levels_.order[k],
                         [&](Index other) { leads_on = leads_on || place_[other] >= *next; });
      count += leads_on ? 1 : 0;
    }
    // The last level leads nowhere, and in a graph with few levels it has most of the nodes.
    return count > 0 ? count : std::min(*next - next[-1], place + 1);
  }

 private:
  const HostMatrix& matrix_;
  int block_;
  const LevelStructure& levels_;
  std::vector<Index> place_;
};

/// From a corner, the level that has v nodes behind it is about the separator that halves a region
/// of 2 v nodes. So one search gives the separators of every depth of the dissection.
FillEstimate fill_of(const HostMatrix& matrix, int block, int node_rows, int threads) {
  const std::vector<Index> dense = dense_nodes(matrix, block);
  const Index root = peripheral_node(breadth_first(matrix, block, 0, dense, threads));
  const LevelStructure levels = breadth_first(matrix, block, root, dense, threads);
  const LevelSeparators separators(matrix, block, levels);
  FillEstimate fill{.is_of_network = looks_like_network(matrix, block, levels.order)};
  for (std::size_t c = 0; c + 1 < levels.component_starts.size(); ++c) {
    const Index first = levels.component_starts[c];
    const Index nodes = levels.component_starts[c + 1] - first;
    for (Index half = nodes / 2; half > 0; half /= 2) {
      const double rows = 1.0 * node_rows * std::min(separators.size_at(first + half), half);
      const double regions = 0.5 * nodes / half;
      fill.entries += entries_per_square * regions * rows * rows;
      fill.flops += flops_per_cube * regions * rows * rows * rows;
    }
  }
  return fill;
}

}  // namespace

FillEstimate estimate_fill(const Matrix<double>& matrix, int block_size) {
  const HostMatrix pattern = pattern_on_host(matrix);
  const int block = matrix.block_rows() == 1 ? block_size : 1;
  Device& device = matrix.device(0);
  const int threads = device.kind() == DeviceKind::cpu ? as_host(device).threads() : 1;
  FillEstimate fill;
  if (pattern.rows > 0) fill = fill_of(pattern, block, block * matrix.block_rows(), threads);
  std::array all{fill.entries, fill.flops, fill.is_of_network ? 1.0 : 0.0};
  matrix.rows()->ranks().reduce(all, 0);
  return {all[0], all[1], all[2] > 0};
}

}  // namespace yoke
