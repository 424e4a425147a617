#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/solve/system_profile.hpp"

namespace yoke {

/// Sets up the outermost solver, in double precision on the system as given and away from its null
/// space. `settings` name its method and, for a Krylov method, its preconditioner. Throws
/// MethodError if the matrix does not allow them.
std::unique_ptr<Krylov<double>> build_outer_iteration(const SolverSettings& settings,
                                                      const SystemProfile& profile,
                                                      SetupFindings& findings);

/// Whether the solver can work on a matrix of blocks as it is, and keeps no other copy than its
/// own.
bool needs_only_blocks(const SolverSettings& settings);

}  // namespace yoke
