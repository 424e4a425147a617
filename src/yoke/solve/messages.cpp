#include "yoke/solve/messages.hpp"

#include <fmt/format.h>

#include "yoke/methods/method.hpp"

namespace yoke {

namespace {

std::string state_of(const Verdict& verdict) {
  return fmt::format("a relative residual of {:.2e} after {} iteration{}", verdict.residual,
                     verdict.iterations, verdict.iterations == 1 ? "" : "s");
}

}  // namespace

std::string explain_leaving(const Verdict& verdict, const SolverSettings& solver) {
  return fmt::format("{} was left at {}, since another solver was forecast to finish sooner",
                     label_of(solver), state_of(verdict));
}

std::string explain(const Verdict& verdict, const SolverSettings& solver) {
  const std::string method = label_of(solver);
  const std::string state = state_of(verdict);
  if (verdict.growing_row && verdict.status != Status::converged) {
    return fmt::format("{} diverged, most in row {}, counting from 0, and left {}; {}", method,
                       *verdict.growing_row, state, method_of(solver).advice_on_divergence);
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
          "the matrix is singular, at least in double precision, and b is inconsistent with it, so "
          "there is no solution, and x is the nearest that was found, with {}; check the boundary "
          "conditions, or give the nullspace, so that it is removed from b",
          state);
    case Reason::inaccurate:
      if (verdict.is_lost_in_rounding || !verdict.error_estimate) {
        return fmt::format(
            "x may have no correct digit, at {}: the matrix is too ill-conditioned for double "
            "precision; look for extreme contrasts, or for a part that almost nothing holds",
            state);
      }
      return fmt::format(
          "{} reached {}, but the error of x may be {:.1e} of its size; the matrix is too "
          "ill-conditioned for it, so try another method, or give a tolerance to accept such an x",
          method, state, *verdict.error_estimate);
    case Reason::setup_failed:
      break;
  }
  return fmt::format("{} cannot be set up", method);
}

std::vector<std::string> warnings_of(const Verdict& verdict, const SolverSettings& solver) {
  std::vector<std::string> warnings;
  const bool has_converged = verdict.status == Status::converged;
  if ((verdict.status == Status::unchecked && verdict.growing_row) ||
      (has_converged && verdict.reason == Reason::rounding_limit)) {
    warnings.push_back(explain(verdict, solver));
  }
  if (has_converged && verdict.has_large_error) {
    warnings.push_back(fmt::format(
        "the residual meets the tolerance, but the error of x may be {:.1e} of its size; give no "
        "tolerance, or an error_tolerance, and Yoke goes on until the error is small",
        verdict.error_estimate.value_or(1)));
  } else if (has_converged && verdict.sensitivity > 1e-3) {
    warnings.push_back(
        fmt::format("the matrix is ill-conditioned: the rounding of its entries alone may change x "
                    "by {:.0e} of "
                    "its size",
                    verdict.sensitivity));
  }
  return warnings;
}

}  // namespace yoke
