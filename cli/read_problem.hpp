#pragma once

#include <string>
#include <vector>

#include "commands.hpp"
#include "yoke/staging/solve.hpp"

namespace yoke {

struct ProblemRead {
  Problem problem;
  bool has_stored_rhs = false;  // b came from the matrix's file.
  bool is_in_shares = false;    // Else the first rank has all rows.
  std::vector<std::string> warnings;
};

struct InputFileName {
  std::string path;
  std::string role;
};

/// All but that of the guess, which the solution may replace.
std::vector<InputFileName> files_of(const ProblemArguments& arguments);

/// Collective: reads the files, and throws InputError unless their shapes fit each other. Where the
/// files allow it, each rank reads its own rows, in multiples of `block`.
ProblemRead read_problem(const ProblemArguments& arguments, GlobalIndex block,
                         const RanksPtr& ranks);

}  // namespace yoke
