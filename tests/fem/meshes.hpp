#pragma once

#include <functional>

#include "yoke/mesh/mesh.hpp"

// Meshes of the unit square and cube, with no groups.
namespace yoke {

enum class Filling {
  triangles,
  quadrilaterals,
  plane_mix,
  tetrahedra,
  hexahedra,
  hexahedra_and_prisms,
  all_solids
};

/// With `side` cubes along each axis. Nodes are numbered at random, and each cell is turned or
/// mirrored at random. Inner nodes move by up to `jitter` of a cube.
Mesh scrambled_mesh(Filling filling, int side, double jitter = 0);

/// Gives the cells nodes of second order, and then moves all nodes.
Mesh curved(const Mesh& straight, CellOrder order, const std::function<Position(Position)>& move);

}  // namespace yoke
