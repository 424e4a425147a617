#include <algorithm>
#include <utility>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/methods/unused_keys.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/stencil/stencil_run.hpp"
#include "yoke/stencil/device_machine.hpp"
#include "yoke/stencil/footprint.hpp"
#include "yoke/stencil/runtime/solver.hpp"

namespace yoke {
namespace {

// What one thread solves while a GPU starts.
constexpr double least_gpu_rows_per_thread = 1e7;

std::string choice_of(const stencil::Design& design) {
  const stencil::Plan& plan = design.plan;
  const std::string smoother =
      plan.is_jacobi ? "Jacobi"
                     : "Gauss-Seidel in " + std::to_string(plan.colouring.count) + " colours";
  return std::string("generated multigrid") +
         (plan.is_linear ? "" : ", full approximation scheme") + ", " + smoother +
         (plan.is_single ? ", single precision in the cycle" : "");
}

void add_verdict(const stencil::Result& result, Report& report) {
  // In the order of `Stop`.
  constexpr Reason reasons[] = {Reason::tolerance,        Reason::rounding_limit,
                                Reason::fixed_iterations, Reason::max_iterations,
                                Reason::stagnation,       Reason::divergence};
  report.reason = reasons[static_cast<int>(result.stop)];
  report.status = result.has_failed                           ? Status::not_converged
                  : report.reason == Reason::fixed_iterations ? Status::unchecked
                                                              : Status::converged;
  report.message = result.message;
  if (report.reason == Reason::rounding_limit && !result.has_failed)
    report.warnings = {result.message};
  report.iterations = static_cast<int>(result.history.size());
  report.history = result.history;
  report.initial_residual = result.initial_residual;
  report.residual = result.residual;
  report.upload_seconds = result.upload_seconds;
  report.setup_seconds = result.setup_seconds;
  report.solve_seconds = result.solve_seconds;
}

std::string solve_on(StencilRun& run, const std::string& name, const Settings& settings,
                     bool has_fallback) {
  Stopwatch stopwatch;
  stencil::Design design = stencil::design_for(run.given.model, run.given.analysis, settings);
  const double design_seconds = stopwatch.lap();
  const std::unique_ptr<Device> device = open_device(name, run.threads);
  const bool is_cpu = device->kind() == DeviceKind::cpu;
  stencil::Plan& plan = design.plan;
  plan.has_fallback = has_fallback;
  if (plan.small_level < 0)
    plan.small_level = is_cpu ? stencil::small_level_on_cpu : stencil::small_level_on_gpu;
  if (const auto cap = run.given.settings.placement.gpu_memory; cap && !is_cpu)
    device->limit_memory(cap->count);
  const auto [on_device, on_host] = stencil::footprint_of(run.problem, plan);
  run.check_memory(on_host + (is_cpu ? on_device : 0), host_memory_bytes(), host_memory_limiter());
  if (!is_cpu) run.check_memory(on_device, device->available_bytes(), " free on " + device->name());

  const auto show = [&](int cycles, double residual) {
    if (run.options.on_progress) run.options.on_progress({"gmg", cycles, residual});
  };
  show(0, 1);
  stopwatch.lap();
  stencil::MakeMachine make_machine;
  try {
    make_machine = stencil::compile_for(*device, design);
  } catch (const ResourceError& error) {
    if (!has_fallback) throw;
    return error.what();
  }
  run.outcome.findings.push_back({{"compile_seconds"}, {stopwatch.lap()}});
  stencil::Result result;
  for (int round = 0; round < run.options.repeat; ++round) {
    result = {};
    result = stencil::solve(run.problem, plan, *make_machine(), show);
  }
  run.field = std::move(result.field);
  run.outcome.assembly_seconds = result.assembly_seconds;
  run.outcome.findings.push_back({{"download_seconds"}, {result.download_seconds}});

  Report& report = run.outcome.report;
  add_verdict(result, report);
  report.setup_seconds += design_seconds;
  report.choice = choice_of(design);
  report.device = device->name();
  report.ranks = run.ranks.size();
  report.threads = run.threads;
  report.settings = {without_unused_keys(design.settings.solver), design.settings.placement};
  // The cycle is its own preconditioner, and its smoother has taken `omega`.
  SolverSettings wanted = settings.solver;
  wanted.preconditioner = nullptr;
  wanted.omega.reset();
  if (auto warning = warning_of_unused_keys(wanted, design.settings.solver)) {
    report.warnings.push_back(std::move(*warning));
  }
  const auto by_device = [&](std::int64_t figure) {
    return is_cpu ? ByDevice{figure, 0} : ByDevice{0, figure};
  };
  report.peak_bytes = by_device(device->counters().peak_bytes);
  report.peak_bytes.cpu += static_cast<std::int64_t>(2 * run.field.size() * sizeof(double));
  for (const stencil::LevelPlan& level : plan.levels) {
    const int rows = run.given.model.domain.grid(level.cells).unknowns().size();
    report.levels.push_back({rows, level.entries, by_device(rows)});
  }
  report.rows = report.levels[0].rows;
  report.entries = report.levels[0].entries;
  return {};
}

}  // namespace

std::string solve_generated(StencilRun& run, const Settings& settings, bool has_fallback) {
  if (run.options.device != "auto") {
    std::vector<std::string> names = split_device_names(run.options.device);
    std::erase(names, "cpu");
    return solve_on(run, names.empty() ? "cpu" : names[0], settings, has_fallback);
  }
  if (run.unknowns.size() > least_gpu_rows_per_thread * run.threads) {
    run.gpu_obstacle = driver_obstacle();
    for (const DeviceInfo& gpu : usable_gpus()) {
      try {
        run.gpu_obstacle = solve_on(run, gpu.name, settings, has_fallback);
      } catch (const ResourceError& error) {
        run.gpu_obstacle = error.what();
      }
      if (run.gpu_obstacle.empty()) return {};
      run.outcome = {};
    }
  }
  const std::string failure = solve_on(run, "cpu", settings, has_fallback);
  if (!failure.empty()) run.gpu_obstacle.clear();  // The sparse solvers choose for themselves.
  return failure;
}

}  // namespace yoke
