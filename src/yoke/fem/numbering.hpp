#pragma once

#include <functional>

#include "yoke/device/kernel.hpp"
#include "yoke/fem/domain/domain.hpp"

namespace yoke {

struct FineCell {
  Index patch;
  LatticeCell place;
};

struct NumberingView {
  DomainView domain;
  const Basis* bases;
  const Basis* map_bases;  // Of the fine cells.
  int side;                // Cells along an edge of a patch.
  int density;             // Lattice steps along an edge of a cell.
  Index entities;
  const Index* starts;  // Of each entity's unknowns.
  /// For each lattice point of an entity's shape, which of its unknowns is there.
  ByShape<Index> ranks;

  [[nodiscard]] YOKE_KERNEL const Piece& piece(FineCell cell) const {
    return domain.lattice(domain.patches[cell.patch].shape).piece[cell.place.piece];
  }
  [[nodiscard]] YOKE_KERNEL const Basis& basis(FineCell cell) const {
    return bases[static_cast<int>(piece(cell).shape)];
  }
  /// A point of the cell's reference shape in its patch's.
  [[nodiscard]] YOKE_KERNEL Position in_patch(FineCell cell, const Position& point) const {
    const Piece& own = piece(cell);
    return times(1.0 / side, times(1.0, cell.place.low() + own.origin) + along(own.axes, point));
  }
  [[nodiscard]] YOKE_KERNEL Position position(FineCell cell, const Position& point) const {
    return domain.map(domain.patches[cell.patch]).at(in_patch(cell, point));
  }

  static YOKE_KERNEL LatticePoint lattice_point(const Piece& piece, LatticeCell cell,
                                                const LatticePoint& node, int density) {
    LatticePoint point = times(density, cell.low() + piece.origin);
    const LatticePoint step = along(piece.axes, node);
    for (int d = 0; d < 3; ++d) point[d] += step[d] * density / Basis::node_side;
    return point;
  }

  /// The global number of the unknown at a node of a cell, or -1 if it is left out.
  [[nodiscard]] YOKE_KERNEL Index unknown(FineCell cell, int node) const {
    const Patch& patch = domain.patches[cell.patch];
    const ShapeLattice& lattice = domain.lattice(patch.shape);
    const int steps = side * density;
    LatticePoint point = lattice_point(piece(cell), cell.place, basis(cell).node[node], density);
    const int place = lattice.entity_at(point, steps);
    const Index entity = domain.entities[patch.first_entity + place];
    if (starts[entity] == starts[entity + 1]) return -1;
    point = in_entity(patch, place, point);
    const Index index = (point[2] * (steps + 1) + point[1]) * (steps + 1) + point[0];
    return starts[entity] + ranks[lattice.entity_shape[place]][index];
  }

  /// A bit for each edge of a cell that runs against its unknown, which points up the axes of the
  /// entity that it lies in.
  [[nodiscard]] YOKE_KERNEL unsigned flips(FineCell cell) const {
    const Patch& patch = domain.patches[cell.patch];
    const Piece& own = piece(cell);
    const ShapeLattice& shape = domain.lattice(own.shape);
    unsigned bits = 0;
    for (int edge = 0; edge < basis(cell).size; ++edge) {
      const auto [a, b] = shape.ends_of(edge);
      const LatticePoint middle = lattice_point(own, cell.place, basis(cell).node[edge], density);
      const int place = domain.lattice(patch.shape).entity_at(middle, side * density);
      const LatticePoint ahead = middle + along(own.axes, shape.corner[b] - shape.corner[a]);
      const LatticePoint step = in_entity(patch, place, ahead) - in_entity(patch, place, middle);
      if ((step[0] != 0 ? step[0] : step[1] != 0 ? step[1] : step[2]) < 0) bits |= 1U << edge;
    }
    return bits;
  }

  [[nodiscard]] YOKE_KERNEL Index entity_of(Index number) const {
    return lower_bound(starts, 0, entities + 1, number + 1) - 1;
  }

 private:
  [[nodiscard]] YOKE_KERNEL LatticePoint in_entity(const Patch& patch, int place,
                                                   const LatticePoint& point) const {
    const ShapeLattice& lattice = domain.lattice(patch.shape);
    if (place + 1 == lattice.entities && lattice.dimension == domain.dimension) return point;
    return in_shared_entity(patch, lattice, lattice.entity_corners[place], point, side * density);
  }

  /// The one of these corners with the lowest node, or -1.
  static YOKE_KERNEL int lowest(const Patch& patch, unsigned corners) {
    int best = -1;
    for (int c = 0; corners >> c != 0; ++c) {
      if ((corners >> c & 1U) != 0 && (best < 0 || patch.corners[c] < patch.corners[best]))
        best = c;
    }
    return best;
  }

  /// Coordinates on which all patches around the entity agree: from its lowest node towards that
  /// node's lower neighbour, and then its higher.
  static YOKE_KERNEL LatticePoint in_shared_entity(const Patch& patch, const ShapeLattice& lattice,
                                                   CornerSet corners, const LatticePoint& point,
                                                   int steps) {
    const int origin = lowest(patch, corners);
    const unsigned neighbours = corners & lattice.neighbours[origin];
    const int first = lowest(patch, neighbours);
    if (first < 0) return {};
    const int second = lowest(patch, neighbours ^ (1U << first));
    const LatticePoint step = point - times(steps, lattice.corner[origin]);
    const LatticePoint u = lattice.corner[first] - lattice.corner[origin];
    if (second < 0) return {inner(step, u) / inner(u, u), 0, 0};
    const LatticePoint v = lattice.corner[second] - lattice.corner[origin];
    const LatticePoint normal = cross(u, v);
    const int area = inner(normal, normal);
    return {inner(cross(step, v), normal) / area, inner(cross(u, step), normal) / area, 0};
  }
};

/// The unknowns of an element on a refined domain. Each lies on the lattice of one coarse entity,
/// and they are numbered one entity after another. So any rank can work out any number by itself.
class Numbering {
 public:
  /// Which entities have unknowns. None stands for all.
  using Choice = std::function<bool(Index entity)>;

  /// `domain` must outlive it. Throws ResourceError if the numbers would exceed an Index.
  Numbering(const Domain& domain, ElementKind kind, int refinements, const Choice& keeps = nullptr);

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] ElementKind kind() const { return kind_; }
  [[nodiscard]] int refinements() const { return refinements_; }
  [[nodiscard]] const Basis& basis(CellShape shape) const {
    return bases_[static_cast<int>(shape)];
  }
  [[nodiscard]] const Basis& map_basis(CellShape shape) const {
    return has_straight_cells() ? basis(shape) : domain_.map_bases()[static_cast<int>(shape)];
  }
  [[nodiscard]] Index unknowns() const { return starts_.back(); }
  [[nodiscard]] Index start(Index entity) const { return starts_[entity]; }
  /// The number that is as far through the same entity in another numbering of the domain.
  [[nodiscard]] Index counterpart(Index number, const Numbering& other) const;

  /// Those into which a patch of each shape is refined.
  [[nodiscard]] const ShapeArrays<LatticeCell>& cells() const { return cells_; }
  [[nodiscard]] NumberingView on(Device& device) const;

 private:
  /// A linear field of displacements could not turn a curved cell without straining it.
  [[nodiscard]] bool has_straight_cells() const {
    return kind_ == ElementKind::linear && domain_.components() > 1;
  }
  /// Adds the shape's cells and ranks, and returns how many unknowns are inside it.
  Index tabulate(CellShape shape);

  const Domain& domain_;
  ElementKind kind_;
  int refinements_;
  int density_ = 1;
  Mirrored<Basis> bases_;
  Mirrored<Index> starts_;
  ShapeArrays<Index> ranks_;
  ShapeArrays<LatticeCell> cells_;
};

}  // namespace yoke
