#include "tet_mesh.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "assemble_rows.hpp"

namespace yoke::bench {
namespace {

// A cell's ten nodes are its corners 0 to 3, then the midpoints of these edges.
constexpr std::array<std::array<int, 2>, 6> cell_edges{
    {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};
constexpr std::array<Tetrahedron, 4> corner_children{
    {{0, 4, 5, 6}, {4, 1, 7, 8}, {5, 7, 2, 9}, {6, 8, 9, 3}}};

/// A diagonal of the inner octahedron, and the four nodes around it.
struct Diagonal {
  int from;
  int to;
  std::array<int, 4> ring;
};
constexpr std::array<Diagonal, 3> diagonals{
    {{4, 9, {5, 6, 8, 7}}, {5, 8, {4, 6, 9, 7}}, {6, 7, {4, 5, 9, 8}}}};

void split_cell(const std::array<Index, 10>& nodes, const std::vector<Position>& positions,
                std::span<Tetrahedron> children) {
  // The root stays: lengths that it rounds to the same value tie, and the first one wins.
  const Diagonal& shortest = *std::ranges::min_element(diagonals, {}, [&](const Diagonal& line) {
    const Position along = difference(positions[nodes[line.from]], positions[nodes[line.to]]);
    return std::sqrt(dot(along, along));
  });
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 4; ++k) children[i][k] = nodes[corner_children[i][k]];
    children[4 + i] = {nodes[shortest.from], nodes[shortest.to], nodes[shortest.ring[i]],
                       nodes[shortest.ring[(i + 3) % 4]]};
  }
}

}  // namespace

TetMesh refine(const TetMesh& mesh) {
  const auto old_nodes = static_cast<Index>(mesh.nodes.size());
  const NodeStars stars(mesh);
  // An edge's number is its place in this upper triangle.
  const HostMatrix edges = assemble_rows(old_nodes, [&](Index node, const auto& emit) {
    for (const Index neighbour : stars.neighbours_of(node)) {
      if (neighbour > node) emit(neighbour, 0);
    }
  });

  TetMesh fine;
  resize_in_parallel(fine.nodes, old_nodes + edges.entries());
#pragma omp parallel for
  for (Index node = 0; node < old_nodes; ++node) {
    const Position& low = fine.nodes[node] = mesh.nodes[node];
    for (GlobalIndex edge = edges.row_starts[node]; edge < edges.row_starts[node + 1]; ++edge) {
      const Position& high = mesh.nodes[edges.column_of[edge]];
      for (int axis = 0; axis < 3; ++axis) {
        fine.nodes[old_nodes + edge][axis] = (low[axis] + high[axis]) / 2;
      }
    }
  }

  resize_in_parallel(fine.cells, 8 * mesh.cells.size());
#pragma omp parallel for
  for (std::size_t cell = 0; cell < mesh.cells.size(); ++cell) {
    std::array<Index, 10> nodes{};
    std::ranges::copy(mesh.cells[cell], nodes.begin());
    for (int edge = 0; edge < 6; ++edge) {
      const auto [low, high] = std::minmax(nodes[cell_edges[edge][0]], nodes[cell_edges[edge][1]]);
      nodes[4 + edge] = old_nodes + static_cast<Index>(entry_at(edges, low, high));
    }
    split_cell(nodes, fine.nodes, std::span(fine.cells).subspan(8 * cell, 8));
  }
  return fine;
}

NodeStars::NodeStars(const TetMesh& mesh) : cells_(mesh.cells), starts_(mesh.nodes.size() + 1) {
  const auto cells = static_cast<Index>(cells_.size());
#pragma omp parallel for
  for (Index cell = 0; cell < cells; ++cell) {
    for (const Index node : cells_[cell]) ++std::atomic_ref(starts_[node]);
  }
  // Each start begins at its list's end, and falls into place as the list is filled.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  resize_in_parallel(members_, starts_.back());
#pragma omp parallel for
  for (Index cell = 0; cell < cells; ++cell) {
    for (const Index node : cells_[cell]) members_[--std::atomic_ref(starts_[node])] = cell;
  }
  // Sums over a star must not depend on which thread came first.
#pragma omp parallel for
  for (std::size_t node = 0; node < mesh.nodes.size(); ++node) {
    std::sort(members_.begin() + starts_[node], members_.begin() + starts_[node + 1]);
  }
}

std::span<const Index> NodeStars::cells_at(Index node) const {
  return {members_.begin() + starts_[node], members_.begin() + starts_[node + 1]};
}

std::vector<Index> NodeStars::neighbours_of(Index node) const {
  std::vector<Index> neighbours;
  neighbours.reserve(cells_at(node).size() + 3);
  for (const Index cell : cells_at(node)) {
    for (const Index corner : cells_[cell]) {
      // Unlike a search, a count over so short a list has no branch to mispredict.
      if (std::ranges::count(neighbours, corner) == 0) neighbours.push_back(corner);
    }
  }
  std::ranges::sort(neighbours);
  return neighbours;
}

GlobalIndex entry_at(const HostMatrix& matrix, Index row, Index column) {
  const auto columns = matrix.column_of.begin();
  return std::lower_bound(columns + matrix.row_starts[row], columns + matrix.row_starts[row + 1],
                          column) -
         columns;
}

}  // namespace yoke::bench
