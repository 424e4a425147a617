#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <optional>

#include "yoke/core/error.hpp"

namespace yoke::bench {

// As the program `yoke` has them.
inline constexpr int exit_not_converged = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_no_resource = 3;

/// Empty if the program is to go on; else the help or the mistake is printed, if this rank
/// `speaks`.
inline std::optional<int> parse_or_exit_code(CLI::App& app, int argc, char** argv, bool speaks) {
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (speaks) app.exit(error);
    return error.get_exit_code() == 0 ? 0 : exit_bad_input;
  }
}

/// Prints the error, if this rank `speaks`, and returns its exit code.
inline int report_error(const std::exception& error, bool speaks = true) {
  if (speaks) fmt::print(stderr, "error: {}\n", error.what());
  return dynamic_cast<const InputError*>(&error) != nullptr ? exit_bad_input : exit_no_resource;
}

}  // namespace yoke::bench
