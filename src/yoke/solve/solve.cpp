#include "yoke/solve/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/core/json_output.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/placement/plan.hpp"
#include "yoke/solve/attempts.hpp"
#include "yoke/solve/real_form.hpp"
#include "yoke/solve/spread.hpp"

namespace yoke {
namespace {

bool may_use_multigrid(const SolverSettings& solver) {
  if (solver.preconditioner) return may_use_multigrid(*solver.preconditioner);
  return solver.method == Method::automatic || solver.method == Method::amg ||
         is_krylov(solver.method);
}

/// A number of rows that each `block_size` among the settings divides.
GlobalIndex common_block(const SolverSettings& solver) {
  const GlobalIndex own = solver.block_size.value_or(1);
  const GlobalIndex inner = solver.preconditioner ? common_block(*solver.preconditioner) : 1;
  return std::min<GlobalIndex>(std::lcm(own, inner), GlobalIndex{1} << 31);
}

/// Ranks that ran different methods would misread each other's messages.
void check_same_settings(const SolverSettings& solver, const RunOptions& options) {
  if (options.ranks->size() == 1) return;
  const std::string text = fmt::format("{} {}", settings_json({solver, {}}), options.repeat);
  const auto digest = static_cast<double>(std::hash<std::string>()(text) >> 12);
  if (options.ranks->any(options.ranks->max(digest) != digest)) {
    throw InputError("the ranks were given different solver settings");
  }
}

SystemSize size_of(const HostMatrix& matrix) { return {1.0 * matrix.rows, 1.0 * matrix.entries()}; }

/// One real problem's way from the user's arrays to the devices and back, on one rank.
class Run {
 public:
  Run(const Problem& problem, const Settings& settings, const RunOptions& options)
      : settings_(settings),
        options_(options),
        ranks_(*options.ranks),
        with_multigrid_(may_use_multigrid(settings.solver)),
        hardware_(request(shape_of(problem, ranks_)), ranks_),
        spread_(problem, options.ranks, hardware_.cpu(), common_block(settings.solver)) {}

  Solution finish() && {
    Stopwatch watch;
    spread_rows();
    const double reordering_seconds = ranks_.max(spread_.reordering_seconds());
    const double spreading_seconds = watch.lap() - reordering_seconds;

    Plan plan = make_plan();
    limit_host_memory();
    double wasted_seconds = 0;
    while (watch.lap(), !try_plan(plan)) wasted_seconds += watch.lap();

    solution_.x = spread_.take_back(std::move(solution_.x));
    Report& report = solution_.report;
    report.upload_seconds += std::max(0.0, spreading_seconds);
    report.setup_seconds += reordering_seconds + wasted_seconds;
    if (ranks_.any(plan.spills())) {
      report.warnings.push_back(
          fmt::format("the system does not fit in the GPU's memory, so {} of its {} rows were "
                      "solved on the CPU",
                      report.levels[0].placement.cpu, report.levels[0].rows));
    }
    describe_machine(report);
    return std::move(solution_);
  }

 private:
  [[nodiscard]] HardwareRequest request(const Shape& shape) const {
    return {options_.device,
            options_.threads,
            options_.repeat > 1,
            {1.0 * shape.rows, 1.0 * shape.entries},
            settings_.placement};
  }

  Plan make_plan() {
    return {settings_.placement, hardware_, size_of(spread_.problem().matrix), with_multigrid_};
  }

  void spread_rows() {
    if (ranks_.size() == 1) return spread_.partition(make_plan().shares());
    if (spread_.shape().holders == 1) return spread_.partition(hardware_.rank_weights(ranks_));
    spread_.hand_over(hardware_.host_rank());
  }

  /// The system would grant more than it has, and kill the process later. A machine's ranks share
  /// its memory by their entries, but for a little each.
  void limit_host_memory() {
    const double own =
        size_of(spread_.problem().matrix).entries + spread_.problem().matrix.rows + 1;
    std::vector<double> of_node(ranks_.size());
    of_node[ranks_.node()] = own;
    ranks_.reduce(of_node, ranks_.size());
    const auto share =
        static_cast<std::int64_t>(own / of_node[ranks_.node()] * host_memory_bytes());
    hardware_.cpu().limit_memory(std::max<std::int64_t>(share - spread_.peak_bytes(), 1 << 28));
  }

  /// False, with the plan changed, if a GPU ran out of memory.
  bool try_plan(Plan& plan) {
    hardware_.cpu().counters().refusals = 0;
    for (const auto& gpu : hardware_.gpus()) gpu->counters().refusals = 0;
    const std::exception_ptr error = ranks_.attempt([&] {
      try {
        follow(plan);
      } catch (const std::bad_alloc&) {
        ++hardware_.cpu().counters().refusals;
        throw;
      }
    });
    if (error == nullptr) return true;

    if (ranks_.any(hardware_.cpu().counters().refusals > 0)) {
      const double bytes = bytes_needed(request(spread_.shape()).size, with_multigrid_);
      throw ResourceError(
          fmt::format("out of memory: the solve needs about {:.2f} GiB in all", bytes / 0x1p30));
    }
    const bool gpu_is_full =
        std::any_of(hardware_.gpus().begin(), hardware_.gpus().end(),
                    [](const auto& gpu) { return gpu->counters().refusals > 0; });
    if (!ranks_.any(gpu_is_full)) std::rethrow_exception(error);
    if (gpu_is_full) plan.relieve_gpus();
    if (ranks_.size() == 1) spread_.partition(plan.shares());
    return false;
  }

  void follow(const Plan& plan) {
    const Problem& problem = spread_.problem();
    Report& report = solution_.report;
    Stopwatch watch;
    const LayoutPtr rows =
        plan.lay_out(problem.matrix, spread_.first_row(), spread_.cutting_step(), options_.ranks);
    const DeviceProblem uploaded =
        upload(problem, rows, spread_.block(), plan.level_placer(ranks_));
    report.upload_seconds = watch.lap(*rows);
    report.settings.placement = plan.settings(*rows);

    Columns x;
    for (int run = 0; run < std::max(1, options_.repeat); ++run) {
      x.clear();
      x = attempt_solvers(uploaded, settings_.solver, options_, report);
    }
    solution_.x = {
        problem.rhs.rows, problem.rhs.columns, std::vector<double>(problem.rhs.values.size()), {}};
    for (std::size_t c = 0; c < x.size(); ++c) {
      x[c].to_host(solution_.x.values.data() + c * problem.rhs.rows);
    }
  }

  /// Times, memory and traffic are those of the rank with the most.
  void describe_machine(Report& report) const {
    report.rows = spread_.shape().rows;
    report.entries = spread_.shape().entries;
    report.ranks = ranks_.size();
    report.threads = as_host(hardware_.cpu()).threads();
    ByDevice rows;
    for (const LevelReport& level : report.levels) {
      rows = {rows.cpu + level.placement.cpu, rows.gpu + level.placement.gpu};
    }
    report.device = hardware_.name(rows.cpu > 0, rows.gpu > 0, ranks_);
    double gpu_bytes = 0;
    for (const auto& gpu : hardware_.gpus()) {
      gpu_bytes = std::max<double>(gpu_bytes, gpu->counters().peak_bytes);
    }
    const auto host_bytes = spread_.peak_bytes() + solution_.x.values.size() * sizeof(double);
    std::array<double, 7> most{1.0 * hardware_.cpu().counters().peak_bytes + host_bytes,
                               gpu_bytes,
                               1.0 * report.traffic.messages,
                               1.0 * report.traffic.bytes,
                               report.upload_seconds,
                               report.setup_seconds,
                               report.solve_seconds};
    ranks_.reduce(most, 0);
    const auto count = [&](int k) { return static_cast<std::int64_t>(most[k]); };
    report.peak_bytes = {count(0), count(1)};
    report.traffic = {count(2), count(3), report.traffic.reductions};
    report.upload_seconds = most[4];
    report.setup_seconds = most[5];
    report.solve_seconds = most[6];
  }

  const Settings& settings_;
  const RunOptions& options_;
  Ranks& ranks_;
  bool with_multigrid_;
  Hardware hardware_;
  Spread spread_;
  Solution solution_;
};

Solution solve_real_or_complex(const Problem& problem, const Settings& settings,
                               const RunOptions& options) {
  if (!options.ranks->any(is_complex(problem))) return Run(problem, settings, options).finish();
  const Shape shape = shape_of(problem, *options.ranks);
  Solution solution = Run(real_form(problem), settings, options).finish();
  solution.x = complex_form(solution.x);
  solution.report.rows = shape.rows;
  solution.report.entries = shape.entries;
  return solution;
}

}  // namespace

Solution solve(const Problem& problem, const Settings& settings, const RunOptions& options) {
  Solution solution;
  options.ranks->together([&] {
    check_same_settings(settings.solver, options);
    solution = solve_real_or_complex(problem, settings, options);
  });
  return solution;
}

}  // namespace yoke
