#include "text_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "yoke/core/error.hpp"
#include "yoke/methods/method.hpp"

namespace yoke {
namespace {

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:<10}{}\n", label, text);
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string size_in_words(GlobalIndex rows, GlobalIndex entries) {
  return counted(rows, "row", "rows") + ", " + counted(entries, "entry", "entries");
}

std::string outcome(int iterations, double residual) {
  return fmt::format("{}, relative residual {:.1e}", counted(iterations, "iteration", "iterations"),
                     residual);
}

std::string in_time_units(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string in_memory_units(std::int64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string place_of(const LevelReport& level, int ranks) {
  std::string place = level.placement.gpu == 0 ? "cpu" : "gpu";
  if (level.placement.cpu > 0 && level.placement.gpu > 0) {
    place = fmt::format("cpu {:.1f}% + gpu", 100.0 * level.placement.cpu / level.rows);
  }
  return ranks > 1 ? fmt::format("{}, {}", place, counted(level.ranks, "rank", "ranks")) : place;
}

std::string level_lines(const Report& report) {
  std::string text;
  int number = 0;
  for (const LevelReport& level : report.levels) {
    const bool is_timed = level.setup_seconds > 0 || level.solve_seconds > 0;
    const std::string times =
        fmt::format(": set-up {}, solve {}", in_time_units(level.setup_seconds),
                    in_time_units(level.solve_seconds));
    text += line(fmt::format("Level {}", number++),
                 fmt::format("{} on {}{}", size_in_words(level.rows, level.entries),
                             place_of(level, report.ranks), is_timed ? times : ""));
  }
  return text;
}

std::string details(const Report& report) {
  std::string text;
  for (const AttemptReport& attempt : report.attempts) {
    text += line("Gave up", fmt::format("{} after {}, {}: {}", label_of(attempt.solver),
                                        outcome(attempt.iterations, attempt.residual),
                                        in_time_units(attempt.seconds), attempt.message));
  }
  return text + line("Memory", fmt::format("cpu {}, gpu {}", in_memory_units(report.peak_bytes.cpu),
                                           in_memory_units(report.peak_bytes.gpu)));
}

std::string hardware_of(const Report& report) {
  return fmt::format("{}, {}{}", report.device,
                     report.ranks > 1 ? fmt::format("{} ranks of ", report.ranks) : "",
                     counted(report.threads, "thread", "threads"));
}

std::string solver_lines(const Report& report, bool verbose) {
  std::string text = line(
      "Solver", fmt::format("{} on {}", label_of(report.settings.solver), hardware_of(report)));
  if (!report.choice.empty()) text += line("Choice", report.choice);
  if (verbose || report.levels.size() > 1) text += level_lines(report);
  if (verbose) text += details(report);
  const std::string_view status =
      report.status == Status::not_converged ? "not converged" : name_of(report.status);
  const std::string error =
      report.error_estimate ? fmt::format(", error about {:.0e}", *report.error_estimate) : "";
  return text + line("Result", fmt::format("{}: {}{}", status,
                                           outcome(report.iterations, report.residual), error));
}

std::string figure_of(const Finding& finding) {
  const std::string numbers = fmt::format("{:.6g}", fmt::join(finding.values, ", "));
  return finding.values.size() == 1 ? numbers : fmt::format("({})", numbers);
}

/// Findings that differ only in their last key, such as "edge: value 18.25, gradient (1, 2)".
std::string finding_line(std::span<const Finding> findings) {
  const std::span<const std::string> keys = findings.front().keys;
  std::vector<std::string> figures;
  for (const Finding& finding : findings) {
    figures.push_back(fmt::format("{} {}", finding.keys.back(), figure_of(finding)));
  }
  std::string subject;
  for (std::size_t k = 1; k + 1 < keys.size(); ++k) subject += keys[k] + ": ";
  std::string label = keys.size() > 1 ? keys.front() : "total";
  if (label == "boundaries") label = "boundary";
  if (label == "probes") label = "probe";
  label.front() += 'A' - 'a';
  return line(label, fmt::format("{}{}", subject, fmt::join(figures, ", ")));
}

std::string finding_lines(std::span<const Finding> findings) {
  std::string text;
  while (!findings.empty()) {
    const std::vector<std::string>& keys = findings.front().keys;
    const auto end = std::ranges::find_if_not(findings, [&](const Finding& other) {
      return std::equal(keys.begin(), keys.end() - 1, other.keys.begin(), other.keys.end() - 1);
    });
    if (!findings.front().is_series) text += finding_line({findings.begin(), end});
    findings = {end, findings.end()};
  }
  return text;
}

}  // namespace

void print(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw ResourceError(fmt::format("cannot print: {}", std::strerror(errno)));
  }
}

std::string summary(const Report& report, const SolveArguments& arguments) {
  std::string text = line("Matrix", size_in_words(report.rows, report.entries));
  if (!arguments.problem.rhs) text += line("b", "all ones, since -b was not given");
  text += solver_lines(report, arguments.verbose);
  text +=
      line("Time",
           fmt::format("read {}, upload {}, set-up {}, solve {}",
                       in_time_units(report.read_seconds), in_time_units(report.upload_seconds),
                       in_time_units(report.setup_seconds), in_time_units(report.solve_seconds)));
  return text + line("x", arguments.output.value_or("not saved, since -o was not given"));
}

std::string summary(const Outcome& outcome, const Case& given, bool verbose) {
  const Report& report = outcome.report;
  const SummaryLine cells = given.describe_cells(outcome);
  std::string text = line(cells.label, cells.text);
  if (given.physics->is_explicit) {
    text += line("Steps", fmt::format("{} towards t = {:.6g}, on {}", *outcome.steps,
                                      given.time->end, hardware_of(report)));
  } else {
    text += line("Matrix", size_in_words(report.rows, report.entries));
    if (outcome.steps && given.time) {
      text +=
          line("Steps", fmt::format("{} towards t = {:.6g}; iterations are those of the last solve",
                                    *outcome.steps, given.time->end));
    }
    text += solver_lines(report, verbose);
  }
  text +=
      line("Time",
           fmt::format("read {}, assembly {}, set-up {}, solve {}",
                       in_time_units(report.read_seconds), in_time_units(outcome.assembly_seconds),
                       in_time_units(report.setup_seconds), in_time_units(report.solve_seconds)));
  text += finding_lines(outcome.findings);
  for (const RunningOutput& output : given.running_outputs()) {
    if (output.is_series) text += line("Series", output.file.string());
  }
  for (const ArrayOutput& output : given.array_outputs)
    text += line(output.label, output.file.string());
  return text + line("Field", given.output_file
                                  ? given.output_file->string()
                                  : "not saved, since -o and output.file were not given");
}

std::string device_table(const std::vector<DeviceInfo>& devices) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    const bool is_usable = device.memory_bytes > 0;
    text += line(
        device.name,
        fmt::format("{:<13}{}", is_usable ? in_memory_units(device.memory_bytes) : "unavailable",
                    device.description));
  }
  return text;
}

}  // namespace yoke
