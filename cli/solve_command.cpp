#include <fmt/format.h>
#include <omp.h>

#include <chrono>
#include <filesystem>

#include "commands.hpp"
#include "progress_line.hpp"
#include "read_problem.hpp"
#include "text_output.hpp"
#include "yoke/core/error.hpp"
#include "yoke/core/json_output.hpp"
#include "yoke/core/settings_input.hpp"
#include "yoke/io/files.hpp"

namespace yoke {
namespace {

Settings settings_from(const SolveArguments& arguments) {
  Settings settings = arguments.config ? read_settings(*arguments.config) : Settings{};
  for (const std::string& assignment : arguments.overrides) override_setting(settings, assignment);
  const auto apply = [&](const char* option, const char* key, std::optional<double> value) {
    if (value) override_setting(settings, fmt::format("{}={}", key, *value), option);
  };
  apply("--rtol", "solver.rtol", arguments.rtol);
  apply("--atol", "solver.atol", arguments.atol);
  apply("--max-iterations", "solver.max_iterations", arguments.max_iterations);
  return settings;
}

void refuse_same_file(const std::string& output, const std::string& other, std::string_view role) {
  const auto resolved = [](const std::string& path) {
    std::error_code error;  // Reading or writing such a path says more.
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  if (resolved(output) == resolved(other)) {
    throw InputError(fmt::format("{}: writing it would overwrite {}", output, role));
  }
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
  RunOptions options = arguments.run;
  if (progress_line.is_shown()) {
    options.on_progress = [&](const Progress& progress) { progress_line.show(progress); };
  }

  if (options.threads) omp_set_num_threads(*options.threads);  // For reading and writing too.
  progress_line.show("reading");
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
  const bool failed = report.status == Status::not_converged;
  if (!writes) return failed ? ExitCode::not_converged : ExitCode::done;

  if (arguments.output) write_array(*arguments.output, x);
  const bool reports_to_stdout = arguments.report == "-";
  if (reports_to_stdout) {
    print(stdout, report_json(report));
  } else if (arguments.report) {
    write_text(*arguments.report, report_json(report));
  }

  if (!arguments.quiet) print(reports_to_stdout ? stderr : stdout, summary(report, arguments));
  for (const std::string& warning : report.warnings) {
    print(stderr, fmt::format("yoke: warning: {}\n", warning));
  }
  if (!failed) return ExitCode::done;
  print(stderr, fmt::format("yoke: {}\n", report.message));
  return ExitCode::not_converged;
}

}  // namespace yoke
