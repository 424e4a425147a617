#include <chrono>

#include "commands.hpp"
#include "progress_line.hpp"
#include "read_problem.hpp"
#include "solving.hpp"
#include "text_output.hpp"
#include "yoke/core/json_output.hpp"
#include "yoke/core/settings_input.hpp"
#include "yoke/io/files.hpp"

namespace yoke {
namespace {

Settings settings_from(const SolveArguments& arguments) {
  Settings settings = arguments.config ? read_settings(*arguments.config) : Settings{};
  for (const std::string& assignment : arguments.overrides) override_setting(settings, assignment);
  apply_limits(arguments, settings);
  return settings;
}

// A typing error in a path should not surface after an hour's solve.
void check_outputs(const SolveArguments& arguments) {
  if (arguments.output) {
    check_output(*arguments.output);
    refuse_same_file(*arguments.output, arguments.problem.matrix, "the matrix");
  }
  if (arguments.report && arguments.report != "-") {
    check_writable(*arguments.report);
    refuse_same_file(*arguments.report, arguments.problem.matrix, "the matrix");
    if (arguments.output) refuse_same_file(*arguments.report, *arguments.output, "the solution");
  }
}

Solution read_and_solve(const SolveArguments& arguments, const Settings& settings) {
  // The first rank reads, and the library spreads the rows.
  const bool reads = arguments.run.ranks->is_first();
  ProgressLine progress_line(reads && !arguments.quiet);
  const RunOptions options = start_run(arguments, progress_line);

  const auto start = std::chrono::steady_clock::now();
  const Problem problem = reads ? read_problem(arguments.problem) : Problem();
  const std::chrono::duration<double> reading = std::chrono::steady_clock::now() - start;

  Solution solution = solve(problem, settings, options);
  solution.report.read_seconds = reading.count();
  if (auto warning = one_triangle_warning(problem.matrix, arguments.problem.matrix)) {
    solution.report.warnings.push_back(std::move(*warning));
  }
  return solution;
}

}  // namespace

ExitCode run_solve(const SolveArguments& arguments) {
  const Settings settings = settings_from(arguments);
  const bool writes = arguments.run.ranks->is_first();
  if (writes) check_outputs(arguments);
  const auto [x, report] = read_and_solve(arguments, settings);
  if (writes && arguments.output) write_array(*arguments.output, x);
  return conclude(arguments, report, report_json(report), summary(report, arguments));
}

}  // namespace yoke
