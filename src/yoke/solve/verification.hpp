#pragma once

#include <vector>

#include "yoke/krylov/krylov.hpp"
#include "yoke/solve/verifier.hpp"

namespace yoke {

/// Right-hand sides, and a guess for each or for none.
struct Task {
  const Columns& rhs;
  const Columns& guess;
};

/// Runs `method` on each right-hand side until the true residual meets the rules of convergence, or
/// stops falling. With no method, it judges the guesses.
std::vector<Verdict> solve_and_verify(Krylov<double>* method, const SolverSettings& settings,
                                      const Study& study, const Task& task, const Effort& effort);

}  // namespace yoke
