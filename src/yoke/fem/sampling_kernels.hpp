#pragma once

#include "yoke/fem/space.hpp"
#include "yoke/fem/tabulation.hpp"

namespace yoke {

/// Totals take the largest only of numbers that are not negative, so the field is lifted.
struct Heights {
  const double* field;
  double lift;

  YOKE_KERNEL Totals<0, 2> operator()(Index i) const {
    return {{lift - field[i], lift + field[i]}};
  }
};

/// One more than the last row with each height.
struct FindHeights {
  Heights heights;
  Totals<0, 2> wanted;
  GlobalIndex first_row;

  YOKE_KERNEL Totals<0, 2> operator()(Index i) const {
    const Totals<0, 2> own = heights(i);
    const auto mark = static_cast<double>(first_row + i + 1);
    return {{own[0] == wanted[0] ? mark : 0, own[1] == wanted[1] ? mark : 0}};
  }
};

/// The two spaces have the same cells, and `tables` holds the field's basis at the other's nodes.
struct SampleAtNodes {
  SpaceView nodes;
  SpaceView space;
  TabulationView tables;
  const double* field;
  Position* positions;
  double* values;
  double* gradients;

  YOKE_KERNEL void operator()(Index row) const {
    Sample sum;
    int cells = 0;
    for (Index k = nodes.incidence_starts[row]; k < nodes.incidence_starts[row + 1]; ++k, ++cells) {
      const Index cell = nodes.incident_cells[k];
      if (cell >= nodes.solids) break;
      CellPoints points(space.numbering, tables, space.cells[cell]);
      points.go_to(nodes.node_of(row, cell));
      const Sample own = points.sample(field, space.unknowns_of(cell));
      sum = {sum.value + own.value, sum.gradient + own.gradient};
    }
    positions[row] = nodes.position(row);
    values[row] = nodes.unknowns == space.unknowns ? field[row] : sum.value / cells;
    for (int d = 0; d < 3; ++d) gradients[3 * GlobalIndex{row} + d] = sum.gradient[d] / cells;
  }
};

}  // namespace yoke
