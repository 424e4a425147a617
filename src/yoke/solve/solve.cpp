#include "yoke/solve/solve.hpp"

#include <omp.h>

#include "yoke/device/catalog.hpp"
#include "yoke/solve/attempts.hpp"
#include "yoke/solve/real_form.hpp"
#include "yoke/solve/stopwatch.hpp"

namespace yoke {
namespace {

// Starting a GPU takes longer than the CPU needs for a smaller system.
constexpr GlobalIndex least_gpu_entries = 1000000;

std::string device_name(const Problem& problem, const RunOptions& options) {
  if (options.device != "auto") return options.device;
  return problem.matrix.entries() >= least_gpu_entries && has_gpu() ? "gpu" : "cpu";
}

/// The user's arrays and the solution.
std::int64_t host_bytes(const Problem& problem) {
  std::size_t numbers = problem.matrix.row_starts.size() + 2 * problem.rhs.values.size();
  for (const auto* array :
       {&problem.guess, &problem.coordinates, &problem.near_nullspace, &problem.nullspace}) {
    if (*array) numbers += (*array)->values.size();
  }
  return static_cast<std::int64_t>(numbers * sizeof(double) +
                                   problem.matrix.entries() * (sizeof(double) + sizeof(Index)));
}

Solution solve_real(const Problem& problem, const Settings& settings, const RunOptions& options) {
  const std::unique_ptr<Device> device = open_device(device_name(problem, options), options.threads);
  Solution solution;
  Report& report = solution.report;
  report.device = device->name();
  report.rows = problem.matrix.rows;
  report.entries = problem.matrix.entries();
  report.threads = options.threads.value_or(omp_get_max_threads());

  const Stopwatch upload_watch(*device);
  const DeviceProblem uploaded = upload(problem, settings.placement, *device);
  report.upload_seconds = upload_watch.seconds();
  report.settings.placement.parts = uploaded.matrix.parts();

  Columns x;
  for (int run = 0; run < std::max(1, options.repeat); ++run) {
    x.clear();
    x = attempt_solvers(uploaded, problem.matrix, settings.solver, options, report);
  }
  solution.x = {problem.rhs.rows, problem.rhs.columns, std::vector<double>(problem.rhs.values.size()), {}};
  for (std::size_t c = 0; c < x.size(); ++c) x[c].to_host(&solution.x.values[c * problem.rhs.rows]);

  const bool on_cpu = device->kind() == DeviceKind::cpu;
  report.peak_bytes.cpu = host_bytes(problem);
  (on_cpu ? report.peak_bytes.cpu : report.peak_bytes.gpu) += device->counters().peak_bytes;
  if (report.levels.empty()) {
    report.levels.push_back(
        {report.rows, report.entries, {on_cpu ? report.rows : 0, on_cpu ? 0 : report.rows}});
  }
  return solution;
}

}  // namespace

Solution solve(const Problem& problem, const Settings& settings, const RunOptions& options) {
  if (!is_complex(problem)) return solve_real(problem, settings, options);
  Solution solution = solve_real(real_form(problem), settings, options);
  solution.x = complex_form(solution.x);
  solution.report.rows = problem.matrix.rows;
  solution.report.entries = problem.matrix.entries();
  return solution;
}

}  // namespace yoke
