#pragma once

#include "yoke/fem/space.hpp"

namespace yoke {

/// Without `column_of` it counts each row's entries into `starts`. Columns are global.
struct InterpolateRow {
  SpaceView fine;
  NumberingView coarse;
  Index first_row;
  bool is_continuous;
  Index* starts;
  Index* column_of = nullptr;
  double* values = nullptr;

  YOKE_KERNEL void operator()(Index row) const {
    Entries entries;
    int cells = 0;
    const NumberingView& own = fine.numbering;
    const bool is_free =
        own.domain.components > 1 || own.domain.fixed_by[own.entity_of(first_row + row)] < 0;
    const Index end = is_free ? fine.incidence_starts[row + 1] : 0;
    for (Index k = fine.incidence_starts[row]; k < end && (cells == 0 || !is_continuous); ++k) {
      const Index cell = fine.incident_cells[k];
      if (cell >= fine.solids || entries.count > most_nodes - most_discontinuous_nodes) break;
      add_cell(fine.cells[cell], fine.node_of(row, cell), entries);
      ++cells;
    }
    if (column_of == nullptr) starts[row] = entries.count;
    for (int e = 0; column_of != nullptr && e < entries.count; ++e) {
      column_of[starts[row] + e] = entries.columns[e];
      values[starts[row] + e] = entries.values[e] / cells;
    }
  }

 private:
  static constexpr int most_discontinuous_nodes = 6;

  /// Ascending. Around a corner with many cells, the mean is of as many as fit.
  struct Entries {
    int count = 0;
    Index columns[most_nodes];
    double values[most_nodes];

    YOKE_KERNEL void add(Index column, double value) {
      const Index place = lower_bound(columns, 0, count, column);
      if (place == count || columns[place] != column) {
        for (int e = count++; e > place; --e)
          columns[e] = columns[e - 1], values[e] = values[e - 1];
        columns[place] = column;
        values[place] = 0;
      }
      values[place] += value;
    }
  };

  YOKE_KERNEL void add_cell(FineCell cell, int node, Entries& entries) const {
    const NumberingView& own = fine.numbering;
    const DomainView& domain = own.domain;
    const ShapeLattice& lattice = domain.lattice(domain.patches[cell.patch].shape);
    const auto in_coarse = [&](const Position& point) {
      return times(1.0 * coarse.side, own.in_patch(cell, point));
    };

    FineCell parent{cell.patch, {}};
    for (int d = 0; d < 3; ++d)
      parent.place.cube[d] = cell.place.cube[d] / (own.side / coarse.side);
    if (lattice.pieces > 1) {
      const Position centre = in_coarse(domain.lattice(own.piece(cell).shape).centre());
      while (
          domain.lattice(coarse.piece(parent).shape).excess(lattice.within(parent.place, centre)) >
          0) {
        ++parent.place.piece;
      }
    }
    const Basis& basis = coarse.basis(parent);
    double weights[most_nodes];
    basis.evaluate(lattice.within(parent.place, in_coarse(own.basis(cell).node_position(node))),
                   weights);
    for (int i = 0; i < basis.size; ++i) {
      const Index column = std::fabs(weights[i]) > 1e-9 ? coarse.unknown(parent, i) : -1;
      if (column >= 0) entries.add(column, weights[i]);
    }
  }
};

/// Makes each weight a diagonal block.
struct SpreadOverComponents {
  MatrixView<double> weights;
  NumberingView fine;
  Index first_row;
  bool clears_fixed;
  double* blocks;

  YOKE_KERNEL void operator()(Index row) const {
    const int size = fine.domain.components;
    const Index* conditions = fine.domain.fixed_by + size * fine.entity_of(first_row + row);
    for (Index k = weights.starts[row]; k < weights.starts[row + 1]; ++k) {
      for (int v = 0; v < size * size; ++v) {
        const bool counts = v / size == v % size && !(clears_fixed && conditions[v / size] >= 0);
        blocks[GlobalIndex{k} * size * size + v] = counts ? weights.values[k] : 0;
      }
    }
  }
};

/// As `InterpolateRow`.
struct GradientRow {
  SpaceView edges;
  NumberingView corners;
  Index* starts;
  Index* column_of = nullptr;
  double* values = nullptr;

  YOKE_KERNEL void operator()(Index row) const {
    const SpaceView::Edge edge = edges.edge(row);
    const Index from = corners.unknown(edge.cell, edge.start);
    const Index to = corners.unknown(edge.cell, edge.end);
    if (column_of == nullptr) {
      starts[row] = (from >= 0 ? 1 : 0) + (to >= 0 ? 1 : 0);
      return;
    }
    Index k = starts[row];
    for (int order = 0; order < 2; ++order) {
      const Index column = order == 0 ? smaller(from, to) : larger(from, to);
      if (column < 0) continue;
      column_of[k] = column;
      values[k++] = column == to ? 1 : -1;
    }
  }
};

struct MeasureEdge {
  SpaceView edges;
  int axis;
  double* lengths;

  YOKE_KERNEL void operator()(Index row) const {
    const SpaceView::Edge edge = edges.edge(row);
    lengths[row] = (edges.along_edge(edge, 1) - edges.along_edge(edge, 0))[axis];
  }
};

}  // namespace yoke
