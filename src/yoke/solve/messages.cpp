#include "yoke/solve/messages.hpp"

#include <fmt/format.h>

namespace yoke {

std::string explain(const Verdict& verdict, const SolverSettings& solver) {
  const std::string method = label_of(solver);
  const std::string state =
      fmt::format("a relative residual of {:.2e} after {} iteration{}", verdict.residual,
                  verdict.iterations, verdict.iterations == 1 ? "" : "s");
  if (verdict.growing_row && verdict.status != Status::converged) {
    return fmt::format(
        "{} diverged, most in row {}, counting from 0, and left {}; the diagonal blocks are too "
        "weak for sweeps alone, so try a smaller time step, omega below 1, or method = \"auto\"",
        method, *verdict.growing_row, state);
  }
  switch (verdict.reason) {
    case Reason::tolerance:
      return "converged to " + state;
    case Reason::fixed_iterations:
      return fmt::format("stopped as asked, unchecked, at {}", state);
    case Reason::rounding_limit:
      return fmt::format("reached the rounding limit of double precision at {}{}", state,
                         verdict.status == Status::converged
                             ? ", short of the default tolerance"
                             : "; the tolerance is below what rounding allows, so raise it");
    case Reason::max_iterations:
      return fmt::format("{} ran out of iterations at {}; raise max_iterations", method, state);
    case Reason::stagnation:
      return fmt::format(
          "{} stagnated at {}; the system may be singular and inconsistent, or need "
          "coordinates, a near null space or method = \"direct\"",
          method, state);
    case Reason::divergence:
      return fmt::format("{} diverged, at best to {}; try method = \"gmres\" or \"direct\"", method,
                         state);
    case Reason::breakdown:
      return fmt::format("{} broke down at {}; try method = \"gmres\" or \"direct\"", method,
                         state);
    case Reason::indefinite:
      return fmt::format(
          "{} met an indefinite matrix or preconditioner at {}; try method = \"gmres\"", method,
          state);
    case Reason::inconsistent:
      return fmt::format(
          "the matrix is singular, at least in double precision, and b is inconsistent with it, "
          "which leaves {}; check the boundary conditions, or give the nullspace, so that it is "
          "removed from b",
          state);
    case Reason::inaccurate:
    case Reason::setup_failed:
      break;
  }
  return fmt::format("{} cannot be set up", method);
}

}  // namespace yoke
