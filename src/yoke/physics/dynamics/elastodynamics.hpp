#pragma once

#include "yoke/physics/case/case.hpp"
#include "yoke/physics/case/outcome.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// The .pvd file, if the case asks for a series.
std::optional<std::filesystem::path> series_file_of(const Case& given);

/// As `solve_diffusion`, but it reads and writes checkpoints and series as it goes.
Outcome solve_elastodynamics(const Case& given, const Mesh& mesh, const RunOptions& options,
                             Deliveries deliveries);

}  // namespace yoke
