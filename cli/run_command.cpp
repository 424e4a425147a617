#include "commands.hpp"
#include "progress_line.hpp"
#include "solving.hpp"
#include "text_output.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/methods/settings_input.hpp"
#include "yoke/physics/case_file.hpp"
#include "yoke/physics/run.hpp"

namespace yoke {
namespace {

std::unique_ptr<Case> case_from(const RunArguments& arguments) {
  CaseChanges changes{.assignments = arguments.overrides};
  if (arguments.config) changes.settings = read_config(arguments);
  std::unique_ptr<Case> given = read_case(arguments.case_file, changes);
  apply_limits(arguments, given->settings);
  if (arguments.output) {
    const FieldFormat format = given->field_format();
    if (!format.is_named(*arguments.output)) {
      io::refuse("-o {}: the field is written as {}, so its name must end in {}", *arguments.output,
                 format.name, format.extension);
    }
    given->output_file = *arguments.output;
  }
  return given;
}

Outcome outcome_of(const Case& given, const RunArguments& arguments) {
  RunContext context{.case_file = arguments.case_file, .config_file = arguments.config};
  if (arguments.report != "-") context.report_file = arguments.report;
  ProgressLine progress_line(arguments.run.ranks->is_first() && !arguments.quiet);
  return run_case(given, start_run(arguments, progress_line), context);
}

}  // namespace

ExitCode run_case_file(const RunArguments& arguments) {
  const std::unique_ptr<Case> given = case_from(arguments);
  const Outcome outcome = outcome_of(*given, arguments);
  return conclude(arguments, outcome.report, report_json(outcome),
                  summary(outcome, *given, arguments.verbose));
}

}  // namespace yoke
