#pragma once

#include <filesystem>
#include <vector>

#include "yoke/physics/case/case.hpp"
#include "yoke/physics/case/outcome.hpp"
#include "yoke/staging/problem.hpp"
#include "yoke/stencil/model.hpp"

namespace yoke {

struct StencilCase {
  stencil::Model model;
  stencil::Analysis analysis;
  std::vector<std::filesystem::path> files;  // Those that were read.
  double read_seconds = 0;
};

/// Collective: solves with the generated multigrid, or where that cannot, with the sparse solvers.
Outcome solve_stencil(const Case& given, const RunOptions& options, Deliveries deliveries);

/// The field of an outcome, as a VTK image.
void write_stencil_field(const std::filesystem::path& path, const Case& given,
                         const Outcome& outcome);

}  // namespace yoke
