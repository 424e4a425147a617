#pragma once

#include "solver.hpp"

namespace yoke::petsc {

/// Collective. Solves the KSP's system to its tolerances, calls its monitors, and sets its reason,
/// iterations and residual norm.
void solve_for(KSP ksp, Solver& solver);

}  // namespace yoke::petsc
