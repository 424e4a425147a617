#pragma once

#include "yoke/physics/case.hpp"
#include "yoke/physics/outcome.hpp"
#include "yoke/solve/problem.hpp"

namespace yoke {

/// As `solve_diffusion`. The case's element is `edge`.
Outcome solve_magnetostatics(const Case& given, const Mesh& mesh, const RunOptions& options,
                             Deliveries deliveries);

}  // namespace yoke
