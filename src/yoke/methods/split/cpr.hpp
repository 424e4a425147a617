#pragma once

#include "yoke/methods/build.hpp"

namespace yoke {

/// The constrained pressure residual method for reservoir Jacobians: multigrid on a weighted sum of
/// each cell's equations, for the pressure alone, and then a smoother on the whole system. Wallis,
/// Kendall and Little, "Constrained residual acceleration of conjugate residual methods".
template <class T>
SolverPtr<T> build_cpr(const BuildRequest<T>& request);

}  // namespace yoke
