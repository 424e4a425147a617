#pragma once

#include "yoke/physics/diffusion/solver.hpp"

namespace yoke {

/// Collective: takes the solver from the case's initial field to its end, or to a solve that fails,
/// and counts the steps. They are equal if the case gives one, and else chosen by their error.
/// Returns warnings about a given step.
std::vector<std::string> step_in_time(const Case& given, const Timeline& timeline,
                                      DiffusionSolver& solver, int& steps);

}  // namespace yoke
