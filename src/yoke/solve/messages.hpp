#pragma once

#include <string>

#include "yoke/solve/verification.hpp"

namespace yoke {

/// Why the solve stopped, for a person, and if it failed what to try.
std::string explain(const Verdict& verdict, const SolverSettings& solver);
/// The same for a solver that `auto` left for a faster one.
std::string explain_leaving(const Verdict& verdict, const SolverSettings& solver);

/// What to tell of an x that is delivered as a success.
std::vector<std::string> warnings_of(const Verdict& verdict, const SolverSettings& solver);

}  // namespace yoke
