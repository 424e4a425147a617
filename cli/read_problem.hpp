#pragma once

#include <optional>
#include <string>

#include "commands.hpp"
#include "yoke/solve/solve.hpp"

namespace yoke {

/// Reads the files and checks that their shapes fit each other. Throws InputError if not.
Problem read_problem(const ProblemArguments& arguments);

/// A warning if the matrix looks like half of a symmetric one.
std::optional<std::string> one_triangle_warning(const HostMatrix& matrix, const std::string& path);

}  // namespace yoke
