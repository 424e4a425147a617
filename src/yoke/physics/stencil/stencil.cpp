#include "yoke/physics/stencil/stencil.hpp"
#include "yoke/methods/unused_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/device/threads.hpp"
#include "yoke/io/grid_files.hpp"
#include "yoke/parts/launcher.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/staging/solve.hpp"
#include "yoke/stencil/assembly.hpp"
#include "yoke/stencil/device_machine.hpp"
#include "yoke/stencil/footprint.hpp"
#include "yoke/stencil/newton.hpp"
#include "yoke/stencil/runtime/solver.hpp"

namespace yoke {
namespace {

// Beyond this, no residual in double precision need show a stiff island that has not moved.
constexpr double most_unchecked_contrast = 1e8;

using stencil::Box;
using stencil::Counts;
using stencil::Values;

// What one thread solves while a GPU starts.
constexpr double least_gpu_rows_per_thread = 1e7;
constexpr const char* stalled = "the generated multigrid stalled";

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

class StencilRun {
 public:
  StencilRun(const Case& given, const RunOptions& options)
      : given_(given),
        options_(options),
        ranks_(*options.ranks),
        model_(given.stencil->model),
        analysis_(given.stencil->analysis),
        problem_(stencil::problem_of(model_, analysis_)),
        unknowns_(model_.domain.grid(model_.domain.cells).unknowns()),
        threads_(options.threads.value_or(default_threads(ranks_))) {}

  Outcome run(Deliveries deliveries) {
    solve_somehow();
    if (!gpu_obstacle_.empty()) outcome_.report.warnings.push_back(gpu_warning(gpu_obstacle_));
    if (ranks_.is_first()) add_findings();
    share_with_ranks();
    if (deliveries.system && ranks_.is_first()) {
      stencil::Rows rows = stencil::assemble(model_, analysis_, problem_, 0, unknowns_.size());
      outcome_.matrix = std::move(rows.matrix);
      outcome_.rhs = std::move(rows.rhs);
    }
    if (deliveries.fields && ranks_.is_first())
      outcome_.fields.on_nodes.push_back({"value", std::move(field_)});
    outcome_.cells = 1;
    for (int axis = 0; axis < model_.domain.axes; ++axis)
      outcome_.cells *= model_.domain.cells[axis];
    outcome_.report.read_seconds = given_.stencil->read_seconds;
    return std::move(outcome_);
  }

 private:
  void solve_somehow() {
    const SolverSettings& solver = given_.settings.solver;
    const std::string obstacle = stencil::obstacle_in(solver);
    if (!obstacle.empty() && !analysis_.is_linear) {
      throw InputError(given_.name + ": " + obstacle + ", but the stencil is nonlinear, and " +
                       stencil::generated_methods);
    }
    if (!obstacle.empty()) return solve_sparse(given_.settings, obstacle, false);

    const bool may_fall_back = solver.is_automatic() && !solver.iterations;
    const bool has_matrix = may_fall_back && analysis_.is_linear;
    Settings plain{{}, given_.settings.placement};
    copy_limits(solver, plain.solver);
    plain.solver.allow_direct = solver.allow_direct;
    if (ranks_.size() > 1 && has_matrix)
      return solve_sparse(plain, "there are several ranks", false);
    if (has_matrix && analysis_.contrast > most_unchecked_contrast)
      return solve_sparse(plain, "its coefficients differ so much that the error must be checked",
                          false);
    if (!ranks_.is_first()) return;

    const std::string failure = solve_generated(given_.settings, has_matrix);
    if (!failure.empty()) return solve_sparse(plain, failure, true);
    Report& report = outcome_.report;
    if (may_fall_back &&
        (report.reason == Reason::stagnation || report.reason == Reason::divergence)) {
      const AttemptReport attempt{
          report.settings.solver, report.reason,   "its point smoothing stalled on this stencil",
          report.iterations,      report.residual, report.setup_seconds + report.solve_seconds};
      has_matrix ? solve_sparse(plain, stalled, true) : restart_after_newton();
      report.attempts.insert(report.attempts.begin(), attempt);
      report.setup_seconds += attempt.seconds;
    }
    if (!analysis_.has_spacings &&
        (report.status == Status::not_converged || !report.attempts.empty())) {
      report.warnings.emplace_back(stencil::spacings_advice);
    }
    if (ranks_.size() > 1)
      report.warnings.emplace_back("the generated multigrid ran on the first rank alone");
  }

  /// The generated kernels then judge the result, and improve it if they must and can.
  void restart_after_newton() {
    Stopwatch stopwatch;
    const double rtol = given_.settings.solver.rtol.value_or(stencil::Plan().rtol);
    const auto newton =
        stencil::solve_by_newton(model_, analysis_, problem_, rtol, given_.settings, options_);
    const double seconds = stopwatch.lap();
    const double first_residual = outcome_.report.initial_residual;
    problem_.initial = {"Newton's result", [this, x = newton.unknowns](const stencil::Corner& at) {
                          return x[stencil::row_of(unknowns_, at.index)];
                        }};
    Settings settings = given_.settings;
    settings.solver.min_iterations = 0;
    if (const auto reduction = std::exchange(settings.solver.reduction, {})) {
      settings.solver.rtol = std::max(rtol, *reduction * first_residual);
    }
    outcome_ = {};
    solve_generated(settings, false);
    Report& report = outcome_.report;
    report.settings = given_.settings;
    report.initial_residual = first_residual;
    report.solve_seconds += seconds;
    report.choice = "Newton's method took " + std::to_string(newton.steps) +
                    " steps with the sparse solvers, since " + stalled;
    report.warnings.insert(report.warnings.begin(), report.choice);
  }

  /// Refuses a grid before anything of its size is compiled or allocated.
  void check_memory(double needed, double available, std::string_view limiter) const {
    if (needed <= available) return;
    throw ResourceError(fmt::format(
        "{}: out of memory: the grid's {} unknowns need about {:.2f} GiB, more than the {:.2f} "
        "GiB{}. Use fewer cells",
        given_.name, unknowns_.size(), needed / 0x1p30, available / 0x1p30, limiter));
  }

  /// The generated multigrid runs on one device: of a list, on the first GPU. Returns why the
  /// kernels cannot be compiled, if that need not end the run.
  std::string solve_generated(const Settings& settings, bool has_fallback) {
    if (options_.device != "auto") {
      std::vector<std::string> names = split_device_names(options_.device);
      std::erase(names, "cpu");
      return solve_on(names.empty() ? "cpu" : names[0], settings, has_fallback);
    }
    if (unknowns_.size() > least_gpu_rows_per_thread * threads_) {
      gpu_obstacle_ = driver_obstacle();
      for (const DeviceInfo& gpu : usable_gpus()) {
        try {
          gpu_obstacle_ = solve_on(gpu.name, settings, has_fallback);
        } catch (const ResourceError& error) {
          gpu_obstacle_ = error.what();
        }
        if (gpu_obstacle_.empty()) return {};
        outcome_ = {};
      }
    }
    const std::string failure = solve_on("cpu", settings, has_fallback);
    if (!failure.empty()) gpu_obstacle_.clear();  // The sparse solvers choose for themselves.
    return failure;
  }

  std::string solve_on(const std::string& name, const Settings& settings, bool has_fallback) {
    Stopwatch stopwatch;
    stencil::Design design = stencil::design_for(model_, analysis_, settings);
    const double design_seconds = stopwatch.lap();
    const std::unique_ptr<Device> device = open_device(name, threads_);
    const bool is_cpu = device->kind() == DeviceKind::cpu;
    stencil::Plan& plan = design.plan;
    plan.has_fallback = has_fallback;
    if (plan.small_level < 0)
      plan.small_level = is_cpu ? stencil::small_level_on_cpu : stencil::small_level_on_gpu;
    if (const auto cap = given_.settings.placement.gpu_memory; cap && !is_cpu)
      device->limit_memory(cap->count);
    const auto [on_device, on_host] = stencil::footprint_of(problem_, plan);
    check_memory(on_host + (is_cpu ? on_device : 0), host_memory_bytes(), host_memory_limiter());
    if (!is_cpu) check_memory(on_device, device->available_bytes(), " free on " + device->name());

    const auto show = [&](int cycles, double residual) {
      if (options_.on_progress) options_.on_progress({"gmg", cycles, residual});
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
    outcome_.findings.push_back({{"compile_seconds"}, {stopwatch.lap()}});
    stencil::Result result;
    for (int round = 0; round < options_.repeat; ++round) {
      result = {};
      result = stencil::solve(problem_, plan, *make_machine(), show);
    }
    field_ = std::move(result.field);
    outcome_.assembly_seconds = result.assembly_seconds;
    outcome_.findings.push_back({{"download_seconds"}, {result.download_seconds}});

    Report& report = outcome_.report;
    add_verdict(result, report);
    report.setup_seconds += design_seconds;
    report.choice = choice_of(design);
    report.device = device->name();
    report.ranks = ranks_.size();
    report.threads = threads_;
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
    report.peak_bytes.cpu += static_cast<std::int64_t>(2 * field_.size() * sizeof(double));
    for (const stencil::LevelPlan& level : plan.levels) {
      const int rows = model_.domain.grid(level.cells).unknowns().size();
      report.levels.push_back({rows, level.entries, by_device(rows)});
    }
    report.rows = report.levels[0].rows;
    report.entries = report.levels[0].entries;
    return {};
  }

  void solve_sparse(const Settings& settings, const std::string& cause, bool warns) {
    const auto first_row = [&](int rank) {
      return static_cast<Index>(GlobalIndex{unknowns_.size()} * rank / ranks_.size());
    };
    // The assembled rows stay on the host, wherever they are solved. A machine's ranks share it.
    const auto neighbours = std::ranges::count(ranks_.gather(ranks_.node()), ranks_.node());
    const double own_bytes =
        (12.0 * analysis_.slopes.size() + 24) * unknowns_.size() / ranks_.size();
    check_memory(own_bytes, host_memory_bytes(), host_memory_limiter());
    check_memory(own_bytes * neighbours, machine_memory_bytes(), " of the machine or job");
    Stopwatch stopwatch;
    stencil::Rows rows = stencil::assemble(model_, analysis_, problem_, first_row(ranks_.rank()),
                                           first_row(ranks_.rank() + 1));
    Problem system;
    system.matrix = std::move(rows.matrix);
    system.rhs = std::move(rows.rhs);
    system.guess = std::move(rows.guess);
    outcome_.assembly_seconds = ranks_.max(stopwatch.lap());
    Solution solution = solve(system, settings, options_);

    Report& report = outcome_.report = std::move(solution.report);
    const std::string note = "the sparse solvers took the stencil's matrix, since " + cause;
    report.choice = report.choice.empty() ? note : note + "; " + report.choice;
    if (warns) report.warnings.insert(report.warnings.begin(), note);

    Values& x = solution.x.values;
    std::vector<Letter> letters;
    if (!ranks_.is_first()) letters.emplace_back(Letter{ranks_.rank(), 0}).put(x);
    letters = ranks_.post(std::move(letters));
    if (!ranks_.is_first()) return;
    x.resize(unknowns_.size());
    for (Letter& letter : letters)
      std::ranges::copy(letter.take<double>(), x.begin() + first_row(letter.from));
    field_ = stencil::whole_field(
        problem_, [&](const Counts& at) { return x[stencil::row_of(unknowns_, at)]; });
  }

  void add_findings() {
    const auto list = [&](const stencil::Place& place) {
      return Values(place.begin(), place.begin() + model_.domain.axes);
    };
    const auto add = [&](std::vector<std::string> keys, Values values) {
      outcome_.findings.push_back({std::move(keys), std::move(values)});
    };
    const auto [least, greatest, max_error, l2_error] = stencil::figures_of(problem_, field_);
    add({"extrema", "value", "min"}, {least.value});
    add({"extrema", "value", "min_at"}, list(least.place));
    add({"extrema", "value", "max"}, {greatest.value});
    add({"extrema", "value", "max_at"}, list(greatest.place));
    for (const Probe& probe : given_.probes) {
      const stencil::Place place{probe.position[0], probe.position[1], probe.position[2]};
      const auto [value, gradient] = stencil::read_at(model_.domain, field_, place);
      add({"probes", probe.name, "value"}, {value});
      add({"probes", probe.name, "gradient"}, list(gradient));
    }
    if (!max_error) return;
    add({"errors", "max"}, {*max_error});
    add({"errors", "l2"}, {*l2_error});
  }

  /// Every rank returns the first one's verdict and findings.
  void share_with_ranks() {
    Report& report = outcome_.report;
    std::vector<Letter> letters;
    for (int rank = 1; ranks_.is_first() && rank < ranks_.size(); ++rank) {
      Letter& letter = letters.emplace_back(Letter{0, rank});
      letter.put(std::vector<int>{static_cast<int>(report.status), static_cast<int>(report.reason),
                                  report.iterations, static_cast<int>(report.rows),
                                  static_cast<int>(outcome_.findings.size())});
      letter.put(Values{report.initial_residual, report.residual})
          .put(report.history)
          .put<char>(report.message);
      for (const Finding& finding : outcome_.findings) {
        letter.put(finding.values).put(std::vector{finding.keys.size()});
        for (const std::string& key : finding.keys) letter.put<char>(key);
      }
    }
    for (Letter& letter : ranks_.post(std::move(letters))) {
      const auto text = [&] {
        const std::vector<char> characters = letter.take<char>();
        return std::string(characters.begin(), characters.end());
      };
      const std::vector<int> counts = letter.take<int>();
      const Values residuals = letter.take<double>();
      report.status = static_cast<Status>(counts[0]);
      report.reason = static_cast<Reason>(counts[1]);
      report.iterations = counts[2];
      report.rows = counts[3];
      report.ranks = ranks_.size();
      report.initial_residual = residuals[0];
      report.residual = residuals[1];
      report.history = letter.take<double>();
      report.message = text();
      outcome_.findings.resize(counts[4]);
      for (Finding& finding : outcome_.findings) {
        finding.values = letter.take<double>();
        finding.keys.resize(letter.take<std::size_t>()[0]);
        std::ranges::generate(finding.keys, text);
      }
    }
  }

  const Case& given_;
  const RunOptions& options_;
  Ranks& ranks_;
  const stencil::Model& model_;
  const stencil::Analysis& analysis_;
  stencil::Problem problem_;
  Box unknowns_;
  int threads_;
  ThreadCount host_threads_{threads_};
  std::string gpu_obstacle_;
  Outcome outcome_;
  Values field_;  // On the first rank.
};

}  // namespace

Outcome solve_stencil(const Case& given, const RunOptions& options, Deliveries deliveries) try {
  return StencilRun(given, options).run(deliveries);
} catch (const stencil::BadProblem& error) {
  throw InputError(error.what());
} catch (const std::length_error& error) {
  throw ResourceError(error.what());
}

void write_stencil_field(const std::filesystem::path& path, const Case& given,
                         const Outcome& outcome) {
  const stencil::Domain& domain = given.stencil->model.domain;
  Image image{domain.cells, domain.lower, domain.spacing(domain.cells)};
  std::fill(image.spacing.begin() + domain.axes, image.spacing.end(), 1);
  write_image(path, image, outcome.fields);
}

}  // namespace yoke
