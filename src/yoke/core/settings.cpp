#include "yoke/core/settings.hpp"

#include "yoke/core/names.hpp"

namespace yoke {

std::string_view name_of(Method method) { return name_of<Method>(method); }

void copy_limits(const SolverSettings& from, SolverSettings& solver) {
  solver.rtol = from.rtol;
  solver.atol = from.atol;
  solver.reduction = from.reduction;
  solver.error_tolerance = from.error_tolerance;
  solver.min_iterations = from.min_iterations;
  solver.max_iterations = from.max_iterations;
  solver.iterations = from.iterations;
}

std::string label_of(const SolverSettings& solver) {
  std::string label(name_of(solver.method));
  if (is_krylov(solver.method) && solver.preconditioner &&
      solver.preconditioner->method != Method::none) {
    label += " + " + label_of(*solver.preconditioner);
  }
  return label;
}

}  // namespace yoke
