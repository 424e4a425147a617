#pragma once

#include "yoke/physics/case/case.hpp"
#include "yoke/physics/case/outcome.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// Collective.
Outcome solve_elasticity(const Case& given, const Mesh& mesh, const RunOptions& options,
                         Deliveries deliveries);

}  // namespace yoke
