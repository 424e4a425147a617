#pragma once

#include <string>

#include "yoke/core/settings.hpp"
#include "yoke/stencil/model.hpp"
#include "yoke/stencil/runtime/plan.hpp"

namespace yoke::stencil {

/// All that the kernels and their host must agree on.
struct Design {
  const Model& model;
  Analysis analysis;
  Plan plan;
  bool uses_cg = false;
  Settings settings;  // As they are used.
};

inline constexpr const char* generated_methods =
    "the generated solver is 'gmg', with 'jacobi' or 'sor' as its smoother and 'cg' or 'bicgstab' "
    "on "
    "its coarsest level";

/// Why the generated multigrid is not what the settings ask for, or nothing if it is.
std::string obstacle_in(const SolverSettings& solver);

/// Chooses the levels and whatever the settings leave open. Throws InputError.
Design design_for(const Model& model, const Analysis& analysis, const Settings& settings);

}  // namespace yoke::stencil
