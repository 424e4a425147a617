#pragma once

#include <array>

#include "yoke/mesh/mesh.hpp"

namespace yoke {

/// A plane shape uses the first two axes.
struct Box {
  CellShape shape = CellShape::hexahedron;  // Or tetrahedron, quadrilateral or triangle.
  Position lower{};
  Position upper{};
  std::array<Index, 3> cells{1, 1, 1};
};

/// Its sides are the groups xmin, xmax, ymin and so on. A square is cut into two triangles and a
/// cube into six tetrahedra, along the diagonal from its lowest corner. Throws ResourceError if the
/// mesh would not fit in memory.
Mesh mesh_of(const Box& box);

}  // namespace yoke
