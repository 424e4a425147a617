#include <chrono>

#include "commands.hpp"
#include "progress_line.hpp"
#include "read_problem.hpp"
#include "solving.hpp"
#include "text_output.hpp"
#include "yoke/core/json_output.hpp"
#include "yoke/io/files.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {
namespace {

Settings settings_from(const SolveArguments& arguments) {
  Settings settings = arguments.config ? read_config(arguments) : Settings{};
  for (const std::string& assignment : arguments.overrides) override_setting(settings, assignment);
  apply_limits(arguments, settings);
  return settings;
}

KeptFiles inputs_of(const SolveArguments& arguments) {
  KeptFiles kept;
  const ProblemArguments& problem = arguments.problem;
  kept.keep(problem.matrix, "the matrix");
  const auto keep = [&](const std::optional<std::string>& file, const std::string& option) {
    if (file) kept.keep(*file, "the file of " + option);
  };
  keep(problem.rhs, "-b");
  keep(problem.coordinates, "--coords");
  keep(problem.gradient, "--discrete-gradient");
  keep(problem.fields, "--fields");
  keep(problem.near_nullspace, "--near-nullspace");
  if (problem.nullspace != "constant") keep(problem.nullspace, "--nullspace");
  keep(arguments.config, "--config");
  return kept;
}

// A typing error in a path should not surface after an hour's solve.
void check_outputs(const SolveArguments& arguments) {
  KeptFiles kept = inputs_of(arguments);
  if (arguments.output) {
    kept.check(*arguments.output);
    check_output(*arguments.output);
    kept.keep(*arguments.output, "the solution");
  }
  // Only the solution may replace the guess.
  if (arguments.problem.guess) kept.keep(*arguments.problem.guess, "the file of --x0");
  if (arguments.report && arguments.report != "-") {
    kept.check(*arguments.report);
    check_writable(*arguments.report);
  }
}

/// If b is found in the matrix's file, `arguments` come to name that file for it.
Solution read_and_solve(SolveArguments& arguments, const Settings& settings) {
  // The first rank reads, and staging distributes the rows.
  const bool reads = arguments.run.ranks->is_first();
  ProgressLine progress_line(reads && !arguments.quiet);
  const RunOptions options = start_run(arguments, progress_line);

  const auto start = std::chrono::steady_clock::now();
  const ProblemRead read = reads ? read_problem(arguments.problem) : ProblemRead();
  const std::chrono::duration<double> reading = std::chrono::steady_clock::now() - start;
  if (read.has_stored_rhs) arguments.problem.rhs = arguments.problem.matrix;

  Solution solution = solve(read.problem, settings, options);
  solution.report.read_seconds = reading.count();
  auto& warnings = solution.report.warnings;
  warnings.insert(warnings.end(), read.warnings.begin(), read.warnings.end());
  return solution;
}

}  // namespace

ExitCode run_solve(SolveArguments arguments) {
  const Settings settings = settings_from(arguments);
  const bool writes = arguments.run.ranks->is_first();
  if (writes) check_outputs(arguments);
  const auto [x, report] = read_and_solve(arguments, settings);
  if (writes && arguments.output) write_array(*arguments.output, x);
  return conclude(arguments, report, report_json(report), summary(report, arguments));
}

}  // namespace yoke
