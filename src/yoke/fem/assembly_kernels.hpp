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
template <class Terms>
struct GatherRow {
  static constexpr int most = Terms::most_components;
  using Load = std::array<double, most>;
#ifdef __CUDA_ARCH__
  static constexpr int columns_per_lane = 1;
#else
  static constexpr int columns_per_lane = most_nodes;
#endif

  SpaceView space;
  TabulationView tables;
  TermsOfCells<Terms> terms;
  const Index* rows;
  const Index* starts;
  const Index* column_of;
  double* values;  // Either may be null.
  double* load;
  bool takes_flux;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index row = rows[item];
    const Index end = space.incidence_starts[row + 1];
    const bool has_load = load != nullptr && lanes.first();
    Load sum{};
    for (int c = 0; has_load && c < components(); ++c) sum[c] = load[row * components() + c];
    for (Index k = space.incidence_starts[row]; k < end; ++k) {
      const Index cell = space.incident_cells[k];
      if (cell >= terms.first && cell < terms.end) add_cell(row, cell, lanes, sum);
    }
    for (int c = 0; has_load && c < components(); ++c) load[row * components() + c] = sum[c];
  }

 private:
  [[nodiscard]] YOKE_KERNEL int components() const {
    return most == 1 ? 1 : space.numbering.domain.components;
  }

  YOKE_KERNEL void add_cell(Index row, Index cell, Lanes lanes, Load& sum) const {
    const CellShape shape = space.numbering.piece(space.cells[cell]).shape;
    const Index* unknowns = space.unknowns_of(cell);
    const auto size = static_cast<int>(space.unknowns_of(cell + 1) - unknowns);
    const int columns = values == nullptr ? 0 : smaller(columns_per_lane, size - lanes.index);
    int own = 0;
    for (int j = lanes.index; j < size; j += lanes.count) own += unknowns[j] == row ? j : 0;
    own = lanes.sum(own);
    const double sign = space.sign(cell, own);

    double entries[most * most][columns_per_lane];
    for (auto& of_columns : entries) {
      for (int e = 0; e < columns; ++e) of_columns[e] = 0;
    }
    Load cell_load{};
    BasisAtPoint basis{tables.of_element[shape], size};
    const int points = tables.points.size(shape);
    for (int q = 0; q < points; ++q, basis.values += 4 * size) {
      const Terms point = terms[cell][q];
      const Sample test{basis.values[own], basis.gradient(own)};
      const Load point_load = point.load_on(test, takes_flux);
      for (int c = 0; c < most; ++c) cell_load[c] += point_load[c];
      const auto tested = point.tested(test);
      for (int e = 0; e < columns; ++e) {
        const int j = lanes.index + e;
        const auto block = tested.with({basis.values[j], basis.gradient(j)});
        YOKE_UNROLL
        for (int v = 0; v < most * most; ++v) entries[v][e] += block[v];
      }
    }
    const int n = components();
    for (int e = 0; e < columns; ++e) {
      const int j = lanes.index + e;
      const GlobalIndex entry = lower_bound(column_of, starts[row], starts[row + 1], unknowns[j]);
      const double signs = sign * space.sign(cell, j);
      YOKE_UNROLL
      for (int v = 0; v < most * most; ++v) {
        if (v / most < n && v % most < n) {
          values[(entry * n + v / most) * n + v % most] += signs * entries[v][e];
        }
      }
    }
    lanes.meet();
    for (int c = 0; c < most; ++c) sum[c] += sign * cell_load[c];
  }
};

}  // namespace yoke
