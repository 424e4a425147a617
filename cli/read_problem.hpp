#pragma once

#include <string>
#include <vector>

#include "commands.hpp"
#include "yoke/staging/solve.hpp"

namespace yoke {

struct ProblemRead {
  Problem problem;
  bool has_stored_rhs = false;  // b came from the matrix's file.
  std::vector<std::string> warnings;
};

/// Reads the files and checks that their shapes fit each other. Throws InputError if not.
ProblemRead read_problem(const ProblemArguments& arguments);

}  // namespace yoke
