#include "yoke/fem/unfolding.hpp"

#include <algorithm>
#include <map>

namespace yoke {
namespace {

/// Calls `visit(cell, place, point)` for each node of each cell, with the node's place in the
/// cell's reference shape.
template <class Visit>
void for_each_node(const Picture& picture, Mesh& mesh, const Visit& visit) {
  const std::vector<Index> cells = picture.cells();
  auto cell = cells.begin();
  for (CellBlock& block : mesh.blocks) {
    const ElementKind kind =
        block.type.order == CellOrder::first ? ElementKind::linear : ElementKind::quadratic;
    const Basis& basis = bases_of(kind, 3)[static_cast<int>(block.type.shape)];
    for (auto point = block.nodes.begin(); point != block.nodes.end(); ++cell) {
      for (int i = 0; i < basis.size; ++i) visit(*cell, basis.node_position(i), *point++);
    }
  }
}

Position gradient_in(const SpaceView& space, const double* field, Index cell, Position place) {
  const NumberingView& numbering = space.numbering;
  const FineCell own = space.cells[cell];
  const Piece& piece = numbering.piece(own);
  place = off_apex(piece.shape, place);
  const Axes<double> of_patch = numbering.domain.map(numbering.domain.patches[own.patch])
                                    .tangents(numbering.in_patch(own, place));
  Axes<double> tangents{};
  for (int d = 0; d < 3; ++d)
    tangents[d] = along(of_patch, times(1.0 / numbering.side, piece.axes[d]));
  const Basis& basis = numbering.basis(own);
  Position slopes{};
  for (int i = 0; i < basis.size; ++i)
    slopes = slopes + times(field[space.unknowns_of(cell)[i]], basis.gradient(i, place));
  return Frame(tangents, numbering.domain.dimension).gradient(slopes);
}

/// Returns the point that each new one is a copy of.
std::vector<Index> add_points(const Picture& picture, Mesh& mesh) {
  const SpaceView space = picture.space();
  std::vector<bool> is_placed(mesh.positions.size());
  std::multimap<Index, Index> copies;
  std::vector<Index> sources;
  for_each_node(picture, mesh, [&](Index cell, const Position& in_cell, Index& point) {
    const FineCell own = space.cells[cell];
    const Position place = space.numbering.position(own, in_cell);
    if (!is_placed[point]) mesh.positions[point] = place;
    is_placed[point] = true;
    const Position centre =
        space.numbering.position(own, lattice_of(space.numbering.piece(own).shape).centre());
    // The centre of a cell is a node of that cell alone.
    const auto is_there = [&](Index other) {
      return length(mesh.positions[other] - place) <= 1e-5 * length(centre - place);
    };
    if (is_there(point)) return;
    auto [copy, end] = copies.equal_range(point);
    while (copy != end && !is_there(copy->second)) ++copy;
    if (copy == end) {
      copy = copies.emplace(point, mesh.nodes());
      sources.push_back(point);
      mesh.positions.push_back(place);
    }
    point = copy->second;
  });
  return sources;
}

void renew_gradients(const Picture& picture, Mesh& mesh, std::span<const Index> sources,
                     std::vector<double>& gradients) {
  const SpaceView space = picture.space();
  std::map<Index, std::pair<Position, int>> sums;
  for (Index copy = mesh.nodes() - std::ssize(sources); const Index source : sources)
    sums[source] = sums[copy++] = {};
  for_each_node(picture, mesh, [&](Index cell, const Position& in_cell, Index point) {
    const auto found = sums.find(point);
    if (found == sums.end()) return;
    auto& [sum, count] = found->second;
    sum = sum + gradient_in(space, picture.field(), cell, in_cell);
    ++count;
  });
  for (const auto& [point, total] : sums)
    std::ranges::copy(times(1.0 / total.second, total.first), &gradients[3 * GlobalIndex{point}]);
}

}  // namespace

void unfold(const Picture& picture, Mesh& mesh, std::vector<MeshField>& on_points) {
  const std::vector<Index> sources = add_points(picture, mesh);
  for (MeshField& field : on_points) {
    auto& values = std::get<std::vector<double>>(field.values);
    for (const GlobalIndex source : sources) {
      for (int c = 0; c < field.components; ++c)
        values.push_back(values[source * field.components + c]);
    }
    if (field.name == "gradient") renew_gradients(picture, mesh, sources, values);
  }
}

}  // namespace yoke
