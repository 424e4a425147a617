#include "yoke/core/report.hpp"

namespace yoke {

std::string_view name_of(Status status) {
  switch (status) {
    case Status::converged:
      return "converged";
    case Status::not_converged:
      return "not_converged";
    case Status::unchecked:
      return "unchecked";
  }
  return {};
}

std::string_view name_of(Reason reason) {
  switch (reason) {
    case Reason::tolerance:
      return "tolerance";
    case Reason::rounding_limit:
      return "rounding_limit";
    case Reason::fixed_iterations:
      return "fixed_iterations";
    case Reason::max_iterations:
      return "max_iterations";
    case Reason::stagnation:
      return "stagnation";
    case Reason::divergence:
      return "divergence";
    case Reason::breakdown:
      return "breakdown";
    case Reason::indefinite:
      return "indefinite";
    case Reason::inconsistent:
      return "inconsistent";
    case Reason::inaccurate:
      return "inaccurate";
    case Reason::setup_failed:
      return "setup_failed";
  }
  return {};
}

std::string_view name_of(Kept kept) {
  if (kept == Kept::nothing) return "nothing";
  if (kept == Kept::ordering) return "ordering";
  return kept == Kept::coarse_levels ? "coarse_levels" : "everything";
}

}  // namespace yoke
