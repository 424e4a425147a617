#pragma once

#include <cmath>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>

#include "yoke/stencil/runtime/solver.hpp"
#include "yoke/stencil/target/arithmetic.hpp"

// The program `solver`: its files, its report and its exit code.
namespace yoke::stencil {

struct Probe {
  const char* key;  // As JSON spells it.
  Place place;
};

struct Case {
  const char* version;
  Problem problem;
  Plan plan;
  std::vector<Probe> probes;
};

/// Doubles as this machine stores them, one for each corner.
inline std::shared_ptr<const Values> read_values(const std::string& path, const Domain& domain) {
  Values values(domain.corner_count());
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  const bool is_whole = file && file.peek() == EOF;
  if (!is_whole ||
      !std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); })) {
    throw BadProblem(path + " must hold " + std::to_string(values.size()) + " finite doubles");
  }
  return std::make_shared<const Values>(std::move(values));
}

/// NumPy's format, whole or not at all.
inline void write_field(const std::string& path, const Domain& domain, const Values& field) {
  std::string header = "{'descr': '=f8', 'fortran_order': True, 'shape': (";
  for (int axis = 0; axis < domain.axes; ++axis)
    header += std::to_string(domain.cells[axis] + 1) + ",";
  header += ")}";
  header.resize(117, ' ');
  const std::string draft = path + ".part";
  std::ofstream file(draft, std::ios::binary);
  file << std::string("\x93NUMPY\1\0\x76\0", 10) << header << '\n';
  file.write(reinterpret_cast<const char*>(field.data()), field.size() * sizeof(double));
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  std::remove(draft.c_str());
  throw std::runtime_error("cannot write " + path);
}

namespace json {

using Items = std::vector<std::string>;

inline std::string number(double value) {
  std::ostringstream text;
  text.precision(17);
  text << value;
  return std::isfinite(value) ? text.str() : "null";
}

inline std::string text(const std::string& words) {
  std::string quoted = "\"";
  for (const char c : words) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (c >= ' ') quoted += c;
  }
  return quoted + '"';
}

inline std::string joined(const Items& items, const char* comma = ", ") {
  std::string all;
  for (const std::string& item : items) all += (all.empty() ? "" : comma) + item;
  return all;
}

inline std::string numbers(const double* values, std::size_t count) {
  Items items;
  for (std::size_t n = 0; n < count; ++n) items.push_back(number(values[n]));
  return "[" + joined(items) + "]";
}

inline std::string key(const std::string& name, const std::string& value) {
  return text(name) + ": " + value;
}

inline std::string table(const Items& items) { return "{" + joined(items) + "}"; }

}  // namespace json

inline void add_findings(json::Items& report, const Case& given, const Values& field) {
  using namespace json;
  const Domain& domain = given.problem.domain;
  const auto place = [&](const Place& at) { return numbers(at.data(), domain.axes); };
  const auto [least, greatest, max_error, l2_error] = figures_of(given.problem, field);
  const std::string extrema =
      table({key("min", number(least.value)), key("min_at", place(least.place)),
             key("max", number(greatest.value)), key("max_at", place(greatest.place))});
  report.push_back(key("extrema", table({key("value", extrema)})));
  Items probes;
  for (const Probe& probe : given.probes) {
    const auto [value, gradient] = read_at(domain, field, probe.place);
    probes.push_back(std::string(probe.key) + ": " +
                     table({key("value", number(value)), key("gradient", place(gradient))}));
  }
  report.push_back(key("probes", table(probes)));
  if (!max_error) return;
  report.push_back(
      key("errors", table({key("max", number(*max_error)), key("l2", number(*l2_error))})));
}

inline std::string report_of(const Case& given, const Result& result, const std::string& device,
                             bool is_gpu) {
  using namespace json;
  const char* const reasons[] = {"tolerance",      "rounding_limit", "fixed_iterations",
                                 "max_iterations", "stagnation",     "divergence"};
  const auto by_device = [&](double figure) {
    return table(
        {key("cpu", number(is_gpu ? 0 : figure)), key("gpu", number(is_gpu ? figure : 0))});
  };
  const auto size_of = [&](const LevelPlan& level) {
    const double rows = given.problem.domain.grid(level.cells).unknowns().size();
    return std::pair(rows,
                     joined({key("rows", number(rows)), key("entries", number(level.entries))}));
  };
  Items levels;
  for (const LevelPlan& level : given.plan.levels) {
    const auto [rows, size] = size_of(level);
    levels.push_back(table({size, key("placement", by_device(rows))}));
  }
  const bool is_unchecked = result.stop == Stop::fixed_iterations;
  const bool warns = result.stop == Stop::rounding_limit && !result.has_failed;
  Items report{key("version", text(given.version)),
               key("status", text(result.has_failed ? "not_converged"
                                                    : (is_unchecked ? "unchecked" : "converged"))),
               key("reason", text(reasons[static_cast<int>(result.stop)])),
               key("message", text(result.message)),
               key("warnings", "[" + (warns ? text(result.message) : "") + "]"),
               key("device", text(device)),
               size_of(given.plan.levels[0]).second,
               key("ranks", "1"),
               key("iterations", number(result.history.size())),
               key("initial_residual", number(result.initial_residual)),
               key("residual", number(result.residual)),
               key("assembly_seconds", number(result.assembly_seconds)),
               key("upload_seconds", number(result.upload_seconds)),
               key("setup_seconds", number(result.setup_seconds)),
               key("solve_seconds", number(result.solve_seconds)),
               key("download_seconds", number(result.download_seconds)),
               key("peak_bytes", by_device(result.device_bytes)),
               key("levels", "[" + joined(levels) + "]"),
               key("history", numbers(result.history.data(), result.history.size()))};
  add_findings(report, given, result.field);
  return "{\n  " + joined(report, ",\n  ") + "\n}\n";
}

struct Options {
  std::string data = STENCIL_DATA_FOLDER;
  std::string output;
  int repeat = 1;
  bool times_kernels = false;

  Options(int count, char** arguments) {
    for (int n = 1; n < count; ++n) {
      const std::string word = arguments[n];
      const bool has_value = n + 1 < count;
      if (word == "--time-kernels") {
        times_kernels = true;
      } else if (word == "-o" && has_value) {
        output = arguments[++n];
      } else if (word == "--data" && has_value) {
        data = arguments[++n];
      } else if (word != "--repeat" || !has_value || (repeat = std::atoi(arguments[++n])) < 1) {
        throw BadProblem(
            "usage: solver [-o FIELD.npy] [--data FOLDER] [--repeat N] [--time-kernels]");
      }
    }
  }
};

/// Exits with 0 if it converged, 1 if not, 2 for bad input, and 3 if a resource is missing.
template <class Target>
int run_program(int count, char** arguments, Case (*make_case)(const std::string& folder)) try {
  const Options options(count, arguments);
  Case given = make_case(options.data);
  for (int round = 1;; ++round) {
    Target machine;
    if (given.plan.small_level < 0) given.plan.small_level = machine.small_level;
    if (options.times_kernels) {
      const auto [sweep, norm] = time_kernels(given.problem, given.plan, machine);
      std::cout << json::table({json::key("sweep_seconds", json::number(sweep)),
                                json::key("norm_seconds", json::number(norm))})
                << '\n';
      return 0;
    }
    const Result result = solve(given.problem, given.plan, machine);
    if (round < options.repeat) continue;
    const std::string report = report_of(given, result, machine.name(), machine.is_gpu());
    if (!options.output.empty()) write_field(options.output, given.problem.domain, result.field);
    if (!(std::cout << report << std::flush)) throw std::runtime_error("cannot print the report");
    if (result.has_failed) std::cerr << "solver: " << result.message << '\n';
    return result.has_failed ? 1 : 0;
  }
} catch (const std::exception& error) {
  std::cerr << "solver: " << error.what() << '\n';
  return dynamic_cast<const BadProblem*>(&error) != nullptr ? 2 : 3;
}

}  // namespace yoke::stencil
