#pragma once

#include "yoke/physics/elasticity/system.hpp"
#include "yoke/solve/auto_solver.hpp"

namespace yoke {

/// Collective: solves a system that has a pressure, which it leaves in the system, and returns the
/// displacement less its fixed values. `linear_solver` has the system's matrix and the settings
/// `wanted`.
///
/// It is Uzawa's method with conjugate gradients on the Schur complement: each step on the pressure
/// takes one rough solve with the matrix. After some steps a solve to the full tolerance corrects
/// what the rough ones missed, and both equations are checked.
Vector<double> solve_with_pressure(ElasticSystem& system, AutoSolver& linear_solver,
                                   const SolverSettings& wanted, Report& report);

}  // namespace yoke
