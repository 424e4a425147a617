#pragma once

#include "yoke/core/settings.hpp"
#include "yoke/staging/problem.hpp"
#include "yoke/stencil/model.hpp"

namespace yoke::stencil {

struct NewtonSolution {
  Values unknowns;  // By rows.
  int steps = 0;
};

/// Newton's method with assembled Jacobians and the sparse solvers, on this rank alone. It goes
/// somewhat beyond `rtol`, or as far as it can, and leaves the verdict to the caller.
NewtonSolution solve_with_jacobians(const Model& model, const Analysis& analysis,
                                    const Problem& problem, double rtol, const Settings& settings,
                                    RunOptions options);

}  // namespace yoke::stencil
