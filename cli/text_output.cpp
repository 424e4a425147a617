#include "text_output.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "yoke/core/error.hpp"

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
    text +=
        line(fmt::format("Level {}", number++),
             fmt::format("{} on {}: set-up {}, solve {}", size_in_words(level.rows, level.entries),
                         place_of(level, report.ranks), in_time_units(level.setup_seconds),
                         in_time_units(level.solve_seconds)));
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

}  // namespace

void print(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw ResourceError(fmt::format("cannot print: {}", std::strerror(errno)));
  }
}

std::string summary(const Report& report, const SolveArguments& arguments) {
  std::string text = line("Matrix", size_in_words(report.rows, report.entries));
  if (!arguments.problem.rhs) text += line("b", "all ones, since -b was not given");
  text +=
      line("Solver", fmt::format("{} on {}, {}{}", label_of(report.settings.solver), report.device,
                                 report.ranks > 1 ? fmt::format("{} ranks of ", report.ranks) : "",
                                 counted(report.threads, "thread", "threads")));
  if (!report.choice.empty()) text += line("Choice", report.choice);
  if (arguments.verbose || report.levels.size() > 1) text += level_lines(report);
  if (arguments.verbose) text += details(report);
  const std::string_view status =
      report.status == Status::not_converged ? "not converged" : name_of(report.status);
  text +=
      line("Result", fmt::format("{}: {}", status, outcome(report.iterations, report.residual)));
  text +=
      line("Time",
           fmt::format("read {}, upload {}, set-up {}, solve {}",
                       in_time_units(report.read_seconds), in_time_units(report.upload_seconds),
                       in_time_units(report.setup_seconds), in_time_units(report.solve_seconds)));
  return text + line("x", arguments.output.value_or("not saved, since -o was not given"));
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
