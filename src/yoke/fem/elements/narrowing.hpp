#pragma once

#include "yoke/core/portable.hpp"
#include "yoke/mesh/mesh.hpp"

namespace yoke {

/// All shapes are cubes that narrow along some axes: Stroud, "Approximate calculation of multiple
/// integrals".
struct Narrowing {
  bool along_y;
  bool along_z;

  YOKE_KERNEL explicit Narrowing(CellShape shape)
      : along_y(shape == CellShape::triangle || shape == CellShape::tetrahedron ||
                shape == CellShape::prism),
        along_z(shape == CellShape::tetrahedron || shape == CellShape::pyramid) {}

  [[nodiscard]] YOKE_KERNEL Position from_cube(const Position& point) const {
    return {width(point) * point[0], depth(point) * point[1], point[2]};
  }
  [[nodiscard]] YOKE_KERNEL Position to_cube(Position point) const {
    point[1] /= depth(point);
    point[0] /= width(point);
    return point;
  }
  /// How much of the shape a unit of the cube becomes, at a point of the cube.
  [[nodiscard]] YOKE_KERNEL double stretch(const Position& point) const {
    return width(point) * depth(point);
  }

 private:
  [[nodiscard]] YOKE_KERNEL double depth(const Position& point) const {
    return along_z ? 1 - point[2] : 1;
  }
  [[nodiscard]] YOKE_KERNEL double width(const Position& point) const {
    return along_y ? depth(point) * (1 - point[1]) : depth(point);
  }
};

}  // namespace yoke
