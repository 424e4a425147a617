#include "yoke/mesh/cell_order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "yoke/mesh/topology.hpp"
#include "yoke/sparse/ordering/partition.hpp"

namespace yoke {
namespace {

constexpr int bits_per_axis = 21;

/// `cells` in the ascending order of `keys`. Equal ones keep theirs.
void sort_by(std::vector<CellOfMesh>& cells, const std::vector<std::uint64_t>& keys) {
  std::vector<std::pair<std::uint64_t, Index>> order(cells.size());
  for (Index c = 0; c < std::ssize(cells); ++c) order[c] = {keys[c], c};
  std::sort(order.begin(), order.end());
  std::vector<CellOfMesh> sorted;
  sorted.reserve(cells.size());
  for (const auto& entry : order) sorted.push_back(cells[entry.second]);
  cells = std::move(sorted);
}

/// Morton's order: the bits of the three coordinates in turn.
std::vector<std::uint64_t> curve_keys(const Mesh& mesh, const std::vector<CellOfMesh>& cells) {
  Position lowest{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for (const Position& position : mesh.positions) {
    for (int d = 0; d < 3; ++d) lowest[d] = std::min(lowest[d], position[d]);
  }
  double extent = 0x1p-1000;
  for (const Position& position : mesh.positions) {
    for (int d = 0; d < 3; ++d) extent = std::max(extent, position[d] - lowest[d]);
  }
  std::vector<std::uint64_t> keys;
  keys.reserve(cells.size());
  for (const CellOfMesh& cell : cells) {
    Position centre{};
    for (const Index node : cell.corners()) {
      centre = centre + times(1 / extent / cell.corners().size(), mesh.positions[node] - lowest);
    }
    std::uint64_t& key = keys.emplace_back();
    for (int d = 0; d < 3; ++d) {
      const auto steps =
          static_cast<std::uint64_t>(std::fmin(centre[d], 1) * ((1 << bits_per_axis) - 1));
      for (int bit = 0; bit < bits_per_axis; ++bit) key |= (steps >> bit & 1U) << (3 * bit + d);
    }
  }
  return keys;
}

/// A row for each cell, with itself and those across its facets.
HostMatrix neighbours_of(const Mesh& mesh, const std::vector<CellOfMesh>& cells) {
  Topology topology(mesh.nodes());
  std::vector<std::pair<Index, Index>> pairs;
  for (Index c = 0; c < std::ssize(cells); ++c) {
    const CellShape shape = cells[c].block->type.shape;
    const auto entities = topology.add_cell(shape, cells[c].corners());
    for (const Index entity : entities.subspan(lattice_of(shape).first_facet)) {
      const Index first = topology.entities()[entity].cell;
      pairs.emplace_back(c, first);
      if (first != c) pairs.emplace_back(first, c);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  HostMatrix graph;
  graph.rows = graph.columns = static_cast<Index>(cells.size());
  graph.row_starts = std::vector<GlobalIndex>(cells.size() + 1);
  for (const auto& [row, column] : pairs) {
    graph.column_of.push_back(column);
    graph.row_starts[row + 1] = std::ssize(graph.column_of);
  }
  return graph;
}

}  // namespace

int dimension_of(const Mesh& mesh) {
  int dimension = 0;
  for (const CellBlock& block : mesh.blocks)
    dimension = std::max(dimension, block.type.dimension());
  return dimension;
}

OrderedCells order_cells(const Mesh& mesh, std::span<const double> shares) {
  OrderedCells ordered{{}, std::vector<Index>(shares.size() + 1)};
  for (const CellBlock& block : mesh.blocks) {
    if (block.type.dimension() != dimension_of(mesh)) continue;
    for (Index c = 0; c < block.cells(); ++c) ordered.cells.push_back({&block, c});
  }
  sort_by(ordered.cells, curve_keys(mesh, ordered.cells));
  if (shares.size() == 1) {
    ordered.share_starts[1] = static_cast<Index>(ordered.cells.size());
    return ordered;
  }
  const std::vector<Index> share_of = cut_graph(neighbours_of(mesh, ordered.cells), shares);
  sort_by(ordered.cells, {share_of.begin(), share_of.end()});
  for (const Index share : share_of) ++ordered.share_starts[share + 1];
  std::partial_sum(ordered.share_starts.begin(), ordered.share_starts.end(),
                   ordered.share_starts.begin());
  return ordered;
}

}  // namespace yoke
