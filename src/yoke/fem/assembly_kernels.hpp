#pragma once

#include "yoke/fem/assembly.hpp"
#include "yoke/fem/selection.hpp"

namespace yoke {

struct MeetsCells {
  const Index* starts;
  const Index* cells;
  Index first;
  Index end;

  YOKE_KERNEL bool operator()(Index row) const {
    const Index k = lower_bound(cells, starts[row], starts[row + 1], first);
    return k < starts[row + 1] && cells[k] < end;
  }
};

/// On a GPU each lane takes one of a cell's unknowns; on a CPU the only lane takes them all.
struct GatherRow {
#ifdef __CUDA_ARCH__
  static constexpr int columns_per_lane = 1;
#else
  static constexpr int columns_per_lane = most_nodes;
#endif

  SpaceView space;
  TabulationView tables;
  CellTerms terms;
  const Index* rows;
  const Index* starts;
  const Index* column_of;
  double* values;  // Either may be null.
  double* load;
  bool takes_flux;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index row = rows[item];
    const Index end = space.incidence_starts[row + 1];
    double sum = load != nullptr && lanes.first() ? load[row] : 0;
    for (Index k = space.incidence_starts[row]; k < end; ++k) {
      const Index cell = space.incident_cells[k];
      if (cell >= terms.first && cell < terms.end) sum += add_cell(row, cell, lanes);
    }
    if (load != nullptr && lanes.first()) load[row] = sum;
  }

 private:
  /// Returns its load.
  [[nodiscard]] YOKE_KERNEL double add_cell(Index row, Index cell, Lanes lanes) const {
    const CellShape shape = space.numbering.piece(space.cells[cell]).shape;
    const Index* unknowns = space.unknowns_of(cell);
    const auto size = static_cast<int>(space.unknowns_of(cell + 1) - unknowns);
    const int columns = values == nullptr ? 0 : smaller(columns_per_lane, size - lanes.index);
    int own = 0;
    for (int j = lanes.index; j < size; j += lanes.count) own += unknowns[j] == row ? j : 0;
    own = lanes.sum(own);
    const double sign = space.sign(cell, own);

    double entries[columns_per_lane];
    for (int e = 0; e < columns; ++e) entries[e] = 0;
    double cell_load = 0;
    BasisAtPoint basis{tables.of_element[shape], size};
    const int points = tables.points.size(shape);
    for (int q = 0; q < points; ++q, basis.values += 4 * size) {
      const PointTerms point = terms[cell][q];
      const Position flux = point.flux(basis.gradient(own));
      const double mass = point.mass * basis.values[own];
      const Position load_flux{point.stiffness[0], point.stiffness[1], point.stiffness[2]};
      cell_load +=
          takes_flux ? inner(load_flux, basis.gradient(own)) : point.load * basis.values[own];
      for (int e = 0; e < columns; ++e) {
        const int j = lanes.index + e;
        entries[e] += mass * basis.values[j] + inner(flux, basis.gradient(j));
      }
    }
    for (int e = 0; e < columns; ++e) {
      const int j = lanes.index + e;
      values[lower_bound(column_of, starts[row], starts[row + 1], unknowns[j])] +=
          sign * space.sign(cell, j) * entries[e];
    }
    lanes.meet();
    return sign * cell_load;
  }
};

}  // namespace yoke
