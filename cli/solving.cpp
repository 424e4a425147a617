#include "solving.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "text_output.hpp"
#include "yoke/core/entry_input.hpp"
#include "yoke/io/files.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {

Settings read_config(const SolvingArguments& arguments) {
  const Entry top = read_entries(*arguments.config);
  Settings settings;
  change_settings(settings, top);
  if (top.items.empty() && arguments.run.ranks->is_first()) {
    print(stderr, fmt::format("yoke: warning: {}: the file of --config holds no settings, so it "
                              "stands for the defaults\n",
                              *arguments.config));
  }
  return settings;
}

void apply_limits(const SolvingArguments& arguments, Settings& settings) {
  const auto apply = [&](const char* option, const char* key, std::optional<double> value) {
    if (value) override_setting(settings, fmt::format("{}={}", key, *value), option);
  };
  apply("--rtol", "solver.rtol", arguments.rtol);
  apply("--atol", "solver.atol", arguments.atol);
  apply("--max-iterations", "solver.max_iterations", arguments.max_iterations);
}

RunOptions start_run(const SolvingArguments& arguments, ProgressLine& line) {
  RunOptions options = arguments.run;
  if (line.is_shown()) options.on_progress = [&](const Progress& progress) { line.show(progress); };
  if (options.threads) omp_set_num_threads(*options.threads);
  line.show("reading");
  return options;
}

ExitCode conclude(const SolvingArguments& arguments, const Report& report, std::string_view json,
                  std::string_view summary) {
  const bool failed = report.status == Status::not_converged;
  const ExitCode code = failed ? ExitCode::not_converged : ExitCode::done;
  if (!arguments.run.ranks->is_first()) return code;

  const bool reports_to_stdout = arguments.report == "-";
  if (reports_to_stdout) {
    print(stdout, json);
  } else if (arguments.report) {
    write_text(*arguments.report, json);
  }

  if (!arguments.quiet) print(reports_to_stdout ? stderr : stdout, summary);
  for (const std::string& warning : report.warnings) {
    print(stderr, fmt::format("yoke: warning: {}\n", warning));
  }
  if (failed) print(stderr, fmt::format("yoke: {}\n", report.message));
  return code;
}

}  // namespace yoke
