#pragma once

#include <span>
#include <vector>

#include "yoke/core/index.hpp"
#include "yoke/mesh/cell_type.hpp"
#include "yoke/mesh/space_vectors.hpp"

// Uniform refinement, with nothing stored. Each reference shape lies in the unit cube with corners
// on its corners. Refined to a side of n, it is those pieces of the n^3 small cubes that lie inside
// it. Tetrahedra are cut as in Bey, "Tetrahedral grid refinement", and a pyramid into six pyramids
// and four tetrahedra.
namespace yoke {

using LatticePoint = Triple<int>;

inline constexpr int shape_count = reference_shapes.size();

/// A cell within a small cube: the image of its own reference shape. Its axes have determinant one.
struct Piece {
  CellShape shape;
  LatticePoint origin;
  Axes<int> axes;
};

/// One of the cells into which a reference shape is refined.
struct LatticeCell {
  std::array<std::uint16_t, 3> cube;
  std::uint16_t piece;

  [[nodiscard]] YOKE_KERNEL LatticePoint low() const { return {cube[0], cube[1], cube[2]}; }
};

/// An entity is a corner, an edge, a face or the whole. A facet is one of the next lower dimension.
struct ShapeLattice {
  /// Inside, normal . point <= offset.
  struct Plane {
    LatticePoint normal;
    int offset;
  };

  int dimension;
  int corners;
  int first_facet;
  int entities;  // By dimension, so the whole is last.
  int pieces;
  std::array<LatticePoint, 8> corner;
  std::array<CornerSet, 8> neighbours;  // Of each corner, along edges.
  std::array<CornerSet, 27> entity_corners;
  std::array<CellShape, 27> entity_shape;
  std::array<std::int16_t, 256> entity_with;  // These corners, or -1.
  std::array<Plane, 6> plane;                 // Of each facet.
  std::array<Piece, 6> piece;

  [[nodiscard]] YOKE_KERNEL int facets() const { return entities - 1 - first_facet; }
  [[nodiscard]] YOKE_KERNEL CornerSet all_corners() const { return entity_corners[entities - 1]; }

  /// An edge's lower corner, and its higher.
  [[nodiscard]] YOKE_KERNEL std::array<int, 2> ends_of(int edge) const {
    const unsigned both = entity_corners[corners + edge];
    std::array<int, 2> ends{};
    while ((both >> ends[0] & 1U) == 0) ++ends[0];
    while (both >> ends[1] != 1) ++ends[1];
    return ends;
  }

  /// How far a point is outside the shape of this side. Not above zero for one inside.
  template <class T>
  [[nodiscard]] YOKE_KERNEL T excess(const Triple<T>& point, int side = 1) const {
    T most = -side;
    for (int f = 0; f < facets(); ++f) {
      const T own = inner(plane[f].normal, point) - plane[f].offset * side;
      most = own > most ? own : most;
    }
    return most;
  }

  /// The smallest entity that holds a point of the shape of this side.
  [[nodiscard]] YOKE_KERNEL int entity_at(const LatticePoint& point, int side) const {
    CornerSet around = all_corners();
    for (int f = 0; f < facets(); ++f) {
      if (inner(plane[f].normal, point) == plane[f].offset * side) {
        around &= entity_corners[first_facet + f];
      }
    }
    return entity_with[around];
  }

  /// A point of the refined shape in the reference coordinates of one of its cells.
  [[nodiscard]] YOKE_KERNEL Triple<double> within(LatticeCell cell,
                                                  const Triple<double>& point) const {
    const Piece& own = piece[cell.piece];
    const Triple<double> step = point - times(1.0, cell.low() + own.origin);
    const Axes<int> inverse = cofactors(own.axes);
    return {inner(inverse[0], step), inner(inverse[1], step), inner(inverse[2], step)};
  }

  [[nodiscard]] YOKE_KERNEL Triple<double> centre() const {
    LatticePoint sum{};
    for (int c = 0; c < corners; ++c) sum = sum + corner[c];
    return times(1.0 / corners, sum);
  }
};

/// In the order of `CellShape`.
std::span<const ShapeLattice, shape_count> shape_lattices();

inline const ShapeLattice& lattice_of(CellShape shape) {
  return shape_lattices()[static_cast<int>(shape)];
}

/// An entity's corners, in the order of its own shape.
std::vector<int> corners_in_order(const ShapeLattice& lattice, CornerSet entity);

/// Whether the cell is one of those of the shape refined to this side.
bool has_cell(const ShapeLattice& lattice, int side, LatticeCell cell);

/// All of them, with the first axis running fastest.
std::vector<LatticeCell> refined_cells(CellShape shape, int side);

}  // namespace yoke
