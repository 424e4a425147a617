#pragma once

#include "yoke/fem/numbering.hpp"
#include "yoke/placement/plan.hpp"

namespace yoke {

/// What a refined mesh will come to, within a few percent once it is large.
struct Forecast {
  SystemSize size;
  double cells = 0;
  double incidences = 0;  // Of cells and their unknowns.

  /// The size of a plain system that takes as much memory as this one and its mesh.
  [[nodiscard]] SystemSize with_mesh() const;
};

Forecast forecast_of(const Mesh& mesh, ElementKind kind, int refinements, int components = 1);

/// This rank's rows: those of its share of the coarse mesh or, if the shares are too uneven for
/// their `weights`, as many as are its due.
RowProfile rows_of_rank(const Numbering& numbering, std::span<const double> weights, int rank,
                        double entries_per_row);

}  // namespace yoke
