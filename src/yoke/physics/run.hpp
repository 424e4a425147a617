#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "yoke/io/files.hpp"
#include "yoke/physics/case/case.hpp"

namespace yoke {

/// What the caller of `run_case` has to do with it beside the case.
struct RunContext {
  std::optional<std::filesystem::path> case_file = {};    // No output may overwrite it.
  std::optional<std::filesystem::path> config_file = {};  // Nor this.
  std::optional<std::filesystem::path> report_file = {};  // Checked here, written by the caller.
  bool wants_fields = false;
};

/// The files that no output may overwrite.
KeptFiles inputs_of(const Case& given, const RunContext& context);

/// Collective: gets the mesh, solves, and writes the files that the case names, even if the solve
/// did not converge. Bad input is an InputError, and touches no file.
Outcome run_case(const Case& given, const RunOptions& options, const RunContext& context);

/// The report of a solve, with what a case adds.
std::string report_json(const Outcome& outcome);

}  // namespace yoke
