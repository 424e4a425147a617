#include "yoke/methods/method.hpp"

#include <stdexcept>

namespace yoke {

const Method& method_named(std::string_view name) {
  for (const Method& method : all_methods()) {
    if (method.name == name) return method;
  }
  throw std::out_of_range("no method is called " + std::string(name));
}

const SolverSettings& preconditioner_or_self(const SolverSettings& solver) {
  return method_of(solver).is_krylov() && solver.preconditioner ? *solver.preconditioner : solver;
}

std::string label_of(const SolverSettings& solver) {
  const SolverSettings& inner = preconditioner_or_self(solver);
  if (&inner == &solver || method_of(inner).is_identity) return solver.method;
  return solver.method + " + " + label_of(inner);
}

}  // namespace yoke
