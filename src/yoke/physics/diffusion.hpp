#pragma once

#include "yoke/physics/case.hpp"
#include "yoke/physics/outcome.hpp"
#include "yoke/solve/problem.hpp"

namespace yoke {

/// Collective: every rank gives the same case and the whole mesh, already scaled, and gets the same
/// report and findings. It touches no file. Not converging is reported, not thrown.
Outcome solve_diffusion(const Case& given, const Mesh& mesh, const RunOptions& options,
                        Deliveries deliveries);

}  // namespace yoke
