#pragma once

#include <string_view>

#include "commands.hpp"
#include "progress_line.hpp"

// The steps that `solve` and `run` share.
namespace yoke {

/// Reads the file of --config, which must be given, and warns at once if it sets nothing.
Settings read_config(const SolvingArguments& arguments);

/// Applies --rtol, --atol and --max-iterations.
void apply_limits(const SolvingArguments& arguments, Settings& settings);

/// Sets the number of threads, for reading and writing too, and leads progress to `line`.
RunOptions start_run(const SolvingArguments& arguments, ProgressLine& line);

/// The first rank gives the report and the summary to the user.
ExitCode conclude(const SolvingArguments& arguments, const Report& report, std::string_view json,
                  std::string_view summary);

}  // namespace yoke
