#pragma once

#include <vector>

#include "yoke/mesh/mesh.hpp"

namespace yoke {

struct WeightedPoint {
  Position at;
  double weight;
};

/// A rule on the reference shape that is exact for polynomials up to this degree: in each
/// coordinate on squares and cubes, and in all together on triangles and tetrahedra.
std::vector<WeightedPoint> quadrature(CellShape shape, int degree);

}  // namespace yoke
