#pragma once

#include <vector>

#include "yoke/krylov/krylov.hpp"
#include "yoke/solve/device_problem.hpp"

namespace yoke {

/// How the solve of one right-hand side ended. Residuals are relative to b.
struct Verdict {
  Status status = Status::not_converged;
  Reason reason = Reason::stagnation;
  int iterations = 0;
  std::vector<double> history;
  double initial_residual = 0;
  double residual = 0;
  Vector<double> x;
};

struct Effort {
  int patience;
  /// Gets the iterations so far and the relative residual.
  std::function<void(int, double)> on_iteration;
};

/// Runs `method` on one right-hand side until the true residual meets the rules of convergence, or
/// stops falling. The method's word is never taken: it only computes corrections, each from a
/// residual recomputed with the matrix as given. With no method, it judges the guess.
Verdict solve_and_verify(Krylov<double>* method, const SolverSettings& settings, const Study& study,
                         std::size_t column, const Effort& effort);

}  // namespace yoke
