#pragma once

#include "commands.hpp"

namespace yoke {

/// Runs the command that the arguments name. Throws InputError for bad usage.
ExitCode run_command_line(int count, const char* const* arguments, const RanksPtr& ranks);

}  // namespace yoke
