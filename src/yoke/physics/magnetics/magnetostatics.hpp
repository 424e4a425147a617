#pragma once

#include "yoke/physics/case/case.hpp"
#include "yoke/physics/case/outcome.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// As `solve_diffusion`. The case's element is `edge`.
Outcome solve_magnetostatics(const Case& given, const Mesh& mesh, const RunOptions& options,
                             Deliveries deliveries);

}  // namespace yoke
