#pragma once

#include <optional>

#include "yoke/fem/domain/patch.hpp"
#include "yoke/mesh/cell_order.hpp"

namespace yoke {

/// A cell of a mesh as it is best refined.
struct Solid {
  std::array<Index, 8> corners;
  std::array<Position, most_nodes> nodes;  // Those of the map's basis, even if the cell lacks some.
};

/// Turns a reversed cell over, and a tetrahedron so that refining cuts it along its shortest
/// diagonal. Empty if the cell is flat or folded.
std::optional<Solid> solid_of(const Mesh& mesh, CellOfMesh cell, const Basis& map_basis);

}  // namespace yoke
