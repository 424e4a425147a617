#pragma once

#include "yoke/solve/device_problem.hpp"

namespace yoke {

/// All work from the plain arrays on the device to x there: studies the problem, and climbs the
/// ladder of solvers until one succeeds. Fills in how that went in `report`.
Columns attempt_solvers(const DeviceProblem& problem, const SolverSettings& wanted,
                        const RunOptions& options, Report& report);

}  // namespace yoke
