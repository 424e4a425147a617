#pragma once

#include "yoke/methods/direct/factorisation.hpp"
#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/multigrid/amg.hpp"
#include "yoke/solve/device_problem.hpp"

namespace yoke {

/// A solver that is set up, and what its set-up found.
struct BuiltSolver {
  std::unique_ptr<Krylov<double>> iteration;
  LevelReports levels = std::make_shared<std::vector<LevelReport>>();
  std::optional<Regularity> regularity;  // If it factors the given matrix.
};

/// `settings` names its method and, for a Krylov method, its preconditioner.
/// Throws MethodError if the matrix does not allow them.
BuiltSolver build_solver(const SolverSettings& settings, const SystemProfile& profile);

/// Whether the solver can work on a matrix of blocks as it is, and keeps no other copy than its
/// own.
bool needs_only_blocks(const SolverSettings& settings);

/// How multigrid stores this problem at the given precision.
Storage storage_for(Precision precision, const SystemProfile& profile);

/// The strongest preconditioner, short of factoring, that the diagonal allows.
SolverSettings default_preconditioner(const MatrixProfile& analysis);

}  // namespace yoke
