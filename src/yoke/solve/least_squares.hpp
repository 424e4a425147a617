#pragma once

#include "yoke/solve/system_profile.hpp"

namespace yoke {

struct LeastSquares {
  Columns x;
  double residual = 0;  // Relative, of the worst column.
  bool has_converged = true;
};

/// Collective: moves each x from zero towards the shortest one of least residual, by CG on the
/// normal equations (CGLS), for a bounded control. That is slow, but needs no knowledge of the null
/// space, and never runs off along it. A function must be symmetric.
LeastSquares least_squares(const SystemProfile& profile, const Columns& rhs);

}  // namespace yoke
