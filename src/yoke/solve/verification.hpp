#pragma once

#include <vector>

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/solve/verifier.hpp"

namespace yoke {

/// Right-hand sides, and a guess for each or for none.
struct RightHandSides {
  const Columns& rhs;
  const Columns& guess;
};

/// Runs `method` on each right-hand side until the true residual meets the rules of convergence, or
/// stops falling. With no method, it judges the guesses.
std::vector<Verdict> solve_and_verify(Krylov<double>* method, const SolverSettings& settings,
                                      const SystemProfile& profile, const RightHandSides& given,
                                      const IterationControl& control);

}  // namespace yoke
