#include "yoke/stencil/runtime/solver.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <utility>

#include "yoke/stencil/runtime/hierarchy.hpp"

namespace yoke::stencil {
namespace {

// With scaled rows, the relative residual may be this many times what the tolerance allows.
constexpr double scaled_slack = 100;
constexpr double rounding_share = 1e-14;
constexpr double worst_rounding_limit = 1e-4;

class Clock {
 public:
  double lap() {
    const auto before = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Of a residual: its 2-norm, and that with each row divided by its largest entry.
struct Norms {
  double plain = 0;
  double scaled = 0;

  [[nodiscard]] Norms over(const Norms& unit) const {
    return {plain / unit.plain, scaled / unit.scaled};
  }
  /// Not a number if either is.
  [[nodiscard]] double worst() const {
    return std::isnan(scaled) ? scaled : std::max(plain, scaled / scaled_slack);
  }
};

/// The problem's arrays on the host, laid out as on the device.
struct Arrays {
  Values u;  // Zero but for the boundary values.
  Values f;
  Values rises;
};

void sample_into(Values& values, const Function& function, const Domain& domain, const Box& box,
                 const Grid& grid, Colouring colouring) {
  sample(function, domain, box, [&](const Counts& first, const double* row, int count) {
    for (int lane = 0; lane < std::min(count, colouring.count); ++lane) {
      int at = grid.index(first[0] + lane, first[1], first[2], colouring);
      for (int n = lane; n < count; n += colouring.count) values[at++] = row[n];
    }
  });
}

Arrays arrays_of(const Problem& problem, const Grid& grid, Colouring colouring) {
  const Domain& domain = problem.domain;
  Arrays arrays{Values(grid.size), Values(grid.size), {}};
  sample_into(arrays.f, problem.source, domain, grid.unknowns(), grid, colouring);
  // Backwards, so that a value is not asked for where a later one wins.
  Box open = grid.corners();
  for (auto face = problem.faces.rbegin(); face != problem.faces.rend(); ++face) {
    if (domain.sides[face->axis][face->end] != Side::value) continue;
    Box side = open;
    side.first[face->axis] = side.last[face->axis] = face->end * domain.cells[face->axis];
    sample_into(arrays.u, face->function, domain, side, grid, colouring);
    face->end == 0 ? ++open.first[face->axis] : --open.last[face->axis];
  }
  for (int axis = 0; axis < domain.axes; ++axis) {
    const Box layers = grid.ghost_layers(axis);
    const int a = axis == 0 ? 1 : 0;
    const int b = axis == 2 ? 1 : 2;
    for (int n = 0; n < 2 * layers.count(0) * layers.count(1); ++n) {
      const int row = n / layers.count(0);
      Counts ghost{};
      ghost[a] = n % layers.count(0) - grid.ghosts[a];
      ghost[b] = row % layers.count(1) - grid.ghosts[b];
      arrays.rises.push_back(ghost_rise(problem, axis, row / layers.count(1), ghost));
    }
  }
  return arrays;
}

/// The iterate in double, and the one before it.
class Iterates {
 public:
  Iterates(const Plan& plan, Machine& machine, Hierarchy& hierarchy)
      : plan_(plan),
        machine_(machine),
        hierarchy_(hierarchy),
        level_(hierarchy.finest()),
        bytes_(level_.grid.size * sizeof(double)),
        now_(hierarchy.allocate(bytes_)),
        before_(hierarchy.allocate(bytes_)),
        f_(plan.is_linear ? hierarchy.allocate(bytes_) : level_.f),
        sums_(hierarchy.allocate(room_for_sums(level_.grid) * sizeof(Sums))) {}

  void write_problem(const Arrays& arrays) {
    machine_.write(f_, arrays.f.data(), bytes_);
    machine_.write(hierarchy_.rises(), arrays.rises.data(), arrays.rises.size() * sizeof(double));
  }

  void start_at(const Values& u) {
    for (const Field to : {before_, input()}) machine_.write(to, u.data(), bytes_);
    if (!plan_.is_linear) machine_.write(now_, u.data(), bytes_);
    Steps steps;
    add_ghosts(steps, Kernel::fill_ghosts_double, level_.grid, input(), hierarchy_.rises());
    machine_.run(steps);
  }

  void wait() {
    Sums unused{};
    machine_.read(&unused, sums_, sizeof unused);
  }

  /// Tries scales until squares neither overflow nor vanish, and single precision holds r.
  Norms measure_start() {
    const auto measure_with = [&](double scale) {
      scale_ = scale;
      mean_ = 0;
      return advance({}, scale);
    };
    Norms norms = measure_with(1);
    if (!(norms.plain < 1e140)) norms = measure_with(0x1p-600);
    if (norms.plain < 1e-140) norms = measure_with(0x1p600);
    const double ratio = scale_for(norms) / scale_;
    return ratio > 1e-6 && ratio < 1e6 ? norms : measure_with(scale_for(norms));
  }

  /// `last` is the residual before the cycle.
  Norms after(Steps cycle, const Norms& last) { return advance(std::move(cycle), scale_for(last)); }

  /// What rounding cannot explain of the residual.
  Norms excess() {
    const Sums sums =
        total({step_of(Kernel::excess, level_.grid, level_.grid.unknowns(),
                       {now_, f_, hierarchy_.exact_data(), sums_}, rounding_share, scale_)});
    return norms_of(sums);
  }

  void read(Values& u, bool is_latest) {
    machine_.read(u.data(), is_latest ? now_ : before_, bytes_);
  }

 private:
  [[nodiscard]] Field input() const { return plan_.is_linear ? now_ : level_.u; }

  [[nodiscard]] double scale_for(const Norms& norms) const {
    const double typical = norms.plain / std::sqrt(level_.grid.unknowns().size());
    return std::isnormal(typical) ? std::ldexp(1.0, -std::ilogb(typical)) : scale_;
  }

  [[nodiscard]] Norms norms_of(const Sums& sums) const {
    return {std::sqrt(sums.plain) / scale_, std::sqrt(sums.scaled) / scale_};
  }

  Sums total(Steps steps) {
    steps.push_back(step_of(Kernel::add_groups, level_.grid, {}, {sums_}));
    machine_.run(steps);
    Sums sums{};
    machine_.read(&sums, sums_, sizeof sums);
    return sums;
  }

  Norms advance(Steps steps, double next_scale) {
    const Box unknowns = level_.grid.unknowns();
    const double weight = steps.empty() ? 0 : 1 / scale_;
    steps.push_back(
        step_of(Kernel::advance, level_.grid, unknowns,
                {before_, level_.f, input(), level_.u, f_, hierarchy_.exact_data(), sums_}, weight,
                next_scale));
    steps.back().shift = plan_.is_singular ? mean_ : 0;
    std::swap(now_, before_);
    scale_ = next_scale;
    add_ghosts(steps, Kernel::fill_ghosts_double, level_.grid, now_, hierarchy_.rises());
    const Sums sums = total(std::move(steps));
    mean_ = sums.values / unknowns.size();
    return norms_of(sums);
  }

  const Plan& plan_;
  Machine& machine_;
  Hierarchy& hierarchy_;
  const Hierarchy::Level& level_;
  std::size_t bytes_;
  Field now_, before_, f_, sums_;
  double scale_ = 1;  // Of the residual that the next cycle gets.
  double mean_ = 0;
};

/// Says when to stop, from the relative residual after each cycle.
class Judge {
 public:
  Judge(const Plan& plan, const Norms& unit, const Norms& first)
      : plan_(plan),
        allowed_(std::max({plan.rtol, plan.atol / unit.plain, plan.reduction * first.plain})),
        worsts_{first.worst()} {}

  [[nodiscard]] bool accepts_start() const {
    return plan_.min_iterations == 0 && !plan_.iterations && worsts_.front() <= allowed_;
  }

  std::optional<Stop> after(const Norms& now, const std::function<Norms()>& excess) {
    const double last = worsts_.back();
    const auto cycles = static_cast<int>(worsts_.size());
    worsts_.push_back(now.worst());
    if (!std::isfinite(now.worst())) return Stop::divergence;
    if (plan_.iterations) {
      return cycles < *plan_.iterations ? std::nullopt : std::optional(Stop::fixed_iterations);
    }
    const bool is_last = cycles >= plan_.max_iterations;
    if (cycles < plan_.min_iterations && !is_last && now.plain > 0) return {};
    if (now.worst() <= allowed_) return Stop::tolerance;
    if (now.worst() > 1e8 * worsts_.front()) return Stop::divergence;

    const int window = plan_.has_fallback ? 3 : 25;
    const double needed_gain = plan_.has_fallback ? 0.3 : 0.5;
    const bool stalls = cycles > window && now.worst() > needed_gain * worsts_[cycles - window];
    if ((stalls || now.worst() > 0.9 * last) && now.plain < worst_rounding_limit &&
        excess().worst() <= rounding_share) {
      return now.plain <= allowed_ ? Stop::tolerance : Stop::rounding_limit;
    }
    if (stalls) return now.worst() > worsts_.front() ? Stop::divergence : Stop::stagnation;
    return is_last ? std::optional(Stop::max_iterations) : std::nullopt;
  }

 private:
  const Plan& plan_;
  double allowed_;
  std::vector<double> worsts_;
};

std::string message_of(const Result& result, const Plan& plan) {
  std::array<char, 80> text{};
  std::snprintf(text.data(), text.size(), "a relative residual of %.2e after %zu cycle%s",
                result.residual, result.history.size(), result.history.size() == 1 ? "" : "s");
  const std::string state = text.data();
  const std::string advice =
      plan.is_linear
          ? "; point smoothing does not suit this stencil, or the problem is singular "
            "and inconsistent; try Yoke's sparse solvers, with method = \"auto\""
          : "; the equation may have no solution near the start; try another initial.value";
  switch (result.stop) {
    case Stop::tolerance:
      return "converged to " + state;
    case Stop::rounding_limit:
      return "reached the rounding limit of double precision at " + state +
             (plan.has_tolerance ? "; the tolerance is below what rounding allows, so raise it"
                                 : ", short of the default tolerance");
    case Stop::fixed_iterations:
      return "stopped as asked, unchecked, at " + state;
    case Stop::max_iterations:
      return "multigrid ran out of iterations at " + state + "; raise max_iterations";
    case Stop::stagnation:
      return "multigrid stagnated at " + state + advice;
    case Stop::divergence:
      break;
  }
  return "multigrid diverged, at best to " + state + advice;
}

/// Returns whether the latest iterate is the answer. If not, that is in `best`, which was the
/// start.
bool iterate(const Plan& plan, Hierarchy& hierarchy, Iterates& iterates, const Norms& unit,
             Norms now, Values& best, const OnCycle& on_cycle, Result& result) {
  const Steps cycle = hierarchy.cycle(plan.cycle == CycleShape::full ? CycleShape::v : plan.cycle);
  const Steps first = plan.cycle == CycleShape::full ? hierarchy.cycle(plan.cycle) : cycle;
  Judge judge(plan, unit, now.over(unit));
  Norms least = now.over(unit);
  result.initial_residual = least.plain;
  bool is_latest = false;
  for (auto stop = judge.accepts_start() ? std::optional(Stop::tolerance) : std::nullopt; !stop;) {
    now = iterates.after(result.history.empty() ? first : cycle, now);
    const Norms relative = now.over(unit);
    result.history.push_back(relative.plain);
    if (on_cycle) on_cycle(static_cast<int>(result.history.size()), relative.plain);
    stop = judge.after(relative, [&] { return iterates.excess().over(unit); });
    if (stop) result.stop = *stop;
    const bool is_answer = stop && *stop <= Stop::fixed_iterations;
    const bool is_best = is_answer || relative.worst() < least.worst();
    if (is_best) least = relative;
    if (!is_best && is_latest) iterates.read(best, false);
    is_latest = is_best;
  }
  result.residual = least.plain;
  return is_latest;
}

}  // namespace

Result solve(const Problem& problem, const Plan& plan, Machine& machine, const OnCycle& on_cycle) {
  Result result;
  Clock clock;
  const Grid grid = laid_out(problem.domain, plan, problem.domain.cells);
  Arrays arrays = arrays_of(problem, grid, plan.colouring);
  result.assembly_seconds = clock.lap();

  Hierarchy hierarchy(problem, plan, machine);
  Iterates iterates(plan, machine, hierarchy);
  iterates.wait();
  result.setup_seconds = clock.lap();
  iterates.write_problem(arrays);
  iterates.start_at(arrays.u);
  arrays.f = Values();
  iterates.wait();
  result.upload_seconds = clock.lap();

  Norms unit = iterates.measure_start();
  Norms first = unit;
  if (problem.initial) {
    sample_into(arrays.u, *problem.initial, problem.domain, grid.unknowns(), grid, plan.colouring);
    iterates.start_at(arrays.u);
    first = iterates.measure_start();
    if (!std::isfinite(unit.plain) || unit.plain == 0) unit = first;
  }
  if (!std::isfinite(first.plain)) {
    throw BadProblem(std::string("problem.operator is not finite at some corner") +
                     (plan.is_linear ? "" : " at the start; initial.value gives another start"));
  }
  result.stop = Stop::tolerance;
  const bool is_latest = first.plain > 0 && iterate(plan, hierarchy, iterates, unit, first,
                                                    arrays.u, on_cycle, result);
  result.solve_seconds = clock.lap();

  if (is_latest) iterates.read(arrays.u, true);
  result.field = whole_field(problem, [&](const Counts& at) {
    return arrays.u[grid.index(at[0], at[1], at[2], plan.colouring)];
  });
  result.download_seconds = clock.lap();
  result.device_bytes = hierarchy.bytes();
  result.has_failed = result.stop > Stop::fixed_iterations ||
                      (result.stop == Stop::rounding_limit && plan.has_tolerance);
  result.message = message_of(result, plan);
  return result;
}

KernelSeconds time_kernels(const Problem& problem, const Plan& plan, Machine& machine) {
  constexpr int tries = 20;
  constexpr int sweeps = 5;
  Hierarchy hierarchy(problem, plan, machine);
  Iterates iterates(plan, machine, hierarchy);
  const Arrays arrays = arrays_of(problem, hierarchy.finest().grid, plan.colouring);
  iterates.write_problem(arrays);
  iterates.start_at(arrays.u);
  iterates.measure_start();
  Steps sweep;
  hierarchy.smooth(sweep, 0, 1, false);
  KernelSeconds best{HUGE_VAL, HUGE_VAL};
  for (int n = 0; n < tries; ++n) {
    Clock clock;
    for (int k = 0; k < sweeps; ++k) machine.run(sweep);
    iterates.wait();
    best.sweep = std::min(best.sweep, clock.lap() / sweeps);
    iterates.excess();
    best.norm = std::min(best.norm, clock.lap());
  }
  return best;
}

}  // namespace yoke::stencil
