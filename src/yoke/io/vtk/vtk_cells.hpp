#pragma once

#include <cstdint>
#include <vector>

#include "yoke/mesh/cell_type.hpp"

namespace yoke::io {

struct VtkCell {
  std::uint8_t type;
  std::vector<int> node_order;  // For each of VTK's nodes, which of ours it is.
};

VtkCell vtk_cell(CellType type);

}  // namespace yoke::io
