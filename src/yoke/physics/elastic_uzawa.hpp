#pragma once

#include "yoke/physics/elastic_system.hpp"
#include "yoke/solve/contest.hpp"

namespace yoke {

/// Collective: solves a system that has a pressure, which it leaves in the system, and returns the
/// displacement less its fixed values. `contest` has the system's matrix and the settings `wanted`.
///
/// It is Uzawa's method with conjugate gradients: each step on the pressure takes one rough solve
/// with the matrix. After some steps a solve to the full tolerance corrects what the rough ones
/// missed, and both equations are checked.
Vector<double> solve_with_pressure(ElasticSystem& system, Contest& contest,
                                   const SolverSettings& wanted, Report& report);

}  // namespace yoke
