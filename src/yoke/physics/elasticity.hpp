#pragma once

#include "yoke/physics/case.hpp"
#include "yoke/physics/outcome.hpp"
#include "yoke/solve/problem.hpp"

namespace yoke {

/// Collective.
Outcome solve_elasticity(const Case& given, const Mesh& mesh, const RunOptions& options,
                         Deliveries deliveries);

}  // namespace yoke
