#include "yoke/io/vtk/vtk_cells.hpp"

#include <algorithm>

namespace yoke::io {
namespace {

struct VtkShape {
  std::array<std::uint8_t, 3> types;  // In the order of `CellOrder`.
  std::span<const CornerSet> middles;
};

constexpr auto tetrahedron = corner_sets({"01", "12", "20", "03", "13", "23"});
constexpr auto hexahedron =
    corner_sets({"01", "12", "23", "30", "45", "56", "67", "74", "04", "15", "26", "37",  //
                 "0374", "1265", "0154", "2376", "0123", "4567", "01234567"});
constexpr auto wedge =
    corner_sets({"01", "12", "20", "34", "45", "53", "03", "14", "25", "0143", "1254", "2035"});
// VTK has no pyramid of 14 nodes, so the centre of the base is left out.
constexpr auto pyramid = corner_sets({"01", "12", "23", "30", "04", "14", "24", "34"});

/// In the order of `CellShape`. The corners are ours throughout. Before 9.7, VTK measured some
/// wedges as their mirror image, against its own shape functions; no order suits both.
constexpr std::array<VtkShape, 8> vtk_shapes{{
    {{1, 1, 1}, {}},
    {{3, 21, 21}, middles_of::line},
    {{5, 22, 22}, middles_of::triangle},
    {{9, 23, 28}, middles_of::quadrilateral},
    {{10, 24, 24}, tetrahedron},
    {{12, 25, 29}, hexahedron},
    {{13, 26, 32}, wedge},
    {{14, 27, 27}, pyramid},
}};

}  // namespace

VtkCell vtk_cell(CellType type) {
  const VtkShape& shape = vtk_shapes[static_cast<std::size_t>(type.shape)];
  const ReferenceShape& ours = type.reference();
  VtkCell cell{shape.types[static_cast<std::size_t>(type.order)], {}};
  for (int corner = 0; corner < ours.corners; ++corner) cell.node_order.push_back(corner);
  for (const CornerSet middle : shape.middles) {
    const auto node =
        ours.corners + (std::ranges::find(ours.middles, middle) - ours.middles.begin());
    if (node < type.nodes()) cell.node_order.push_back(static_cast<int>(node));
  }
  return cell;
}

}  // namespace yoke::io
