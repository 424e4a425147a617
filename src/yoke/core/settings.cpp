#include "yoke/core/settings.hpp"

namespace yoke {

void copy_limits(const SolverSettings& from, SolverSettings& solver) {
  solver.rtol = from.rtol;
  solver.atol = from.atol;
  solver.reduction = from.reduction;
  solver.error_tolerance = from.error_tolerance;
  solver.min_iterations = from.min_iterations;
  solver.max_iterations = from.max_iterations;
  solver.iterations = from.iterations;
}

SolverSettings plain_solver(std::string_view method) {
  SolverSettings solver;
  solver.method = method;
  return solver;
}

}  // namespace yoke
