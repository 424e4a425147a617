#pragma once

#include "yoke/fem/elements/basis.hpp"

namespace yoke {

/// A cell of the coarse mesh, which is a solid, or a side of one on which something is integrated.
struct Patch {
  CellShape shape;
  bool is_affine;
  Index region;  // Which coefficients hold in it.
  Index first_entity;
  Index first_of_map;
  // A number for each node, whose order orients what patches share. Unless periodic sides are
  // joined, it is the mesh's own.
  std::array<Index, 8> corners;
};

/// From a reference shape to space.
struct PatchMap {
  const Basis* basis;  // Null if the map is affine.
  /// The origin's place, and then the three axes, or the coefficient of each of the basis's terms.
  const Position* data;

  [[nodiscard]] YOKE_KERNEL const Position& origin() const { return data[0]; }
  [[nodiscard]] YOKE_KERNEL Axes<double> axes() const { return {data[1], data[2], data[3]}; }

  /// From the origin, which may be far from zero.
  [[nodiscard]] YOKE_KERNEL Position offset(const Position& point) const {
    if (basis == nullptr) return along(axes(), point);
    Position sum{};
    for (int m = 0; m < basis->terms; ++m) sum = sum + times(basis->term[m].at(point), data[1 + m]);
    return sum;
  }
  [[nodiscard]] YOKE_KERNEL Position at(const Position& point) const {
    return origin() + offset(point);
  }
  [[nodiscard]] Axes<double> tangents(const Position& point) const;
};

/// What a map does to directions at one point.
struct Frame {
  Axes<double> duals;  // The gradient of each reference coordinate.
  double measure;      // Negative where a solid is inside out.

  Frame() = default;
  /// A line or a face gets unit normals for its other axes, so that it may lie anywhere in space.
  YOKE_KERNEL Frame(Axes<double> tangents, int dimension) {
    if (dimension < 1) tangents[0] = {1, 0, 0};
    if (dimension < 2) {
      const Position& line = tangents[0];
      tangents[1] = std::fabs(line[0]) > std::fabs(line[2]) ? Position{-line[1], line[0], 0}
                                                            : Position{0, -line[2], line[1]};
      tangents[1] = times(1 / length(tangents[1]), tangents[1]);
    }
    if (dimension < 3) {
      tangents[2] = cross(tangents[0], tangents[1]);
      tangents[2] = times(1 / length(tangents[2]), tangents[2]);
    }
    duals = cofactors(tangents);
    measure = inner(duals[0], tangents[0]);
    const double inverse = 1 / measure;
    for (Position& dual : duals) dual = times(inverse, dual);
  }

  [[nodiscard]] YOKE_KERNEL Position gradient(const Position& of_reference) const {
    return along(duals, of_reference);
  }
  /// What a unit curl along each reference axis becomes: its tangent over the measure.
  [[nodiscard]] YOKE_KERNEL Axes<double> curls() const { return cofactors(duals); }
};

/// Adds the map that takes the basis's nodes to these places to `maps`. Returns whether it is
/// affine.
bool add_map(const Basis& basis, std::span<const Position> nodes, CellShape shape,
             std::vector<Position>& maps);

}  // namespace yoke
