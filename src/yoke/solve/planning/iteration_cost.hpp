#pragma once

#include "yoke/core/settings.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Forecasts from counts alone. They serve only to compare an iteration with a direct solve.
struct IterationCost {
  double setup_seconds;
  double seconds_each;
};

/// Of a Krylov method and its preconditioner.
IterationCost cost_of(const SolverSettings& solver, const Matrix<double>& a);

}  // namespace yoke
