#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "yoke/core/error.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/parts/launcher.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/stencil/stencil_run.hpp"
#include "yoke/staging/solve.hpp"
#include "yoke/stencil/assembly.hpp"
#include "yoke/stencil/design.hpp"
#include "yoke/stencil/newton.hpp"

namespace yoke {
namespace {

// Beyond this, no residual in double precision need show a stiff island that has not moved.
constexpr double most_unchecked_contrast = 1e8;
constexpr const char* stalled = "the generated multigrid stalled";

/// For a nonlinear stencil on which the full approximation scheme stalls: Newton's method with the
/// sparse solvers. The generated kernels then judge the result, and improve it if they must and
/// can.
void restart_after_newton(StencilRun& run) {
  Stopwatch stopwatch;
  const double rtol = run.given.settings.solver.rtol.value_or(stencil::Plan().rtol);
  const auto newton = stencil::solve_with_jacobians(
      run.given.model, run.given.analysis, run.problem, rtol, run.given.settings, run.options);
  const double seconds = stopwatch.lap();
  const double first_residual = run.outcome.report.initial_residual;
  run.problem.initial = {"Newton's result", [&run, x = newton.unknowns](const stencil::Corner& at) {
                           return x[stencil::row_of(run.unknowns, at.index)];
                         }};
  Settings settings = run.given.settings;
  settings.solver.min_iterations = 0;
  if (const auto reduction = std::exchange(settings.solver.reduction, {})) {
    settings.solver.rtol = std::max(rtol, *reduction * first_residual);
  }
  run.outcome = {};
  solve_generated(run, settings, false);
  Report& report = run.outcome.report;
  report.settings = run.given.settings;
  report.initial_residual = first_residual;
  report.solve_seconds += seconds;
  report.choice = "Newton's method took " + std::to_string(newton.steps) +
                  " steps with the sparse solvers, since " + stalled;
  report.warnings.insert(report.warnings.begin(), report.choice);
}

/// The generated multigrid if it suits the case and converges, and else the sparse solvers.
void choose_and_solve(StencilRun& run) {
  const SolverSettings& solver = run.given.settings.solver;
  const std::string obstacle = stencil::obstacle_in(solver);
  if (!obstacle.empty() && !run.given.analysis.is_linear) {
    throw InputError(run.given.name + ": " + obstacle + ", but the stencil is nonlinear, and " +
                     stencil::generated_methods);
  }
  if (!obstacle.empty()) return solve_sparse(run, run.given.settings, obstacle, false);

  const bool may_fall_back = solver.is_automatic() && !solver.iterations;
  const bool has_matrix = may_fall_back && run.given.analysis.is_linear;
  Settings plain{{}, run.given.settings.placement};
  copy_limits(solver, plain.solver);
  plain.solver.allow_direct = solver.allow_direct;
  if (run.ranks.size() > 1 && has_matrix)
    return solve_sparse(run, plain, "there are several ranks", false);
  if (has_matrix && run.given.analysis.contrast > most_unchecked_contrast)
    return solve_sparse(run, plain,
                        "its coefficients differ so much that the error must be checked", false);
  if (!run.ranks.is_first()) return;

  const std::string failure = solve_generated(run, run.given.settings, has_matrix);
  if (!failure.empty()) return solve_sparse(run, plain, failure, true);
  Report& report = run.outcome.report;
  if (may_fall_back &&
      (report.reason == Reason::stagnation || report.reason == Reason::divergence)) {
    const AttemptReport attempt{
        report.settings.solver, report.reason,   "its point smoothing stalled on this stencil",
        report.iterations,      report.residual, report.setup_seconds + report.solve_seconds};
    has_matrix ? solve_sparse(run, plain, stalled, true) : restart_after_newton(run);
    report.attempts.insert(report.attempts.begin(), attempt);
    report.setup_seconds += attempt.seconds;
  }
  if (!run.given.analysis.has_spacings &&
      (report.status == Status::not_converged || !report.attempts.empty())) {
    report.warnings.emplace_back(stencil::spacings_advice);
  }
  if (run.ranks.size() > 1)
    report.warnings.emplace_back("the generated multigrid ran on the first rank alone");
}

}  // namespace

StencilRun::StencilRun(const StencilCase& given, const RunOptions& options)
    : given(given),
      options(options),
      ranks(*options.ranks),
      problem(stencil::problem_of(given.model, given.analysis)),
      unknowns(given.model.domain.grid(given.model.domain.cells).unknowns()),
      threads(options.threads.value_or(default_threads(ranks))) {}

void StencilRun::check_memory(double needed, double available, std::string_view limiter) const {
  if (needed <= available) return;
  throw ResourceError(fmt::format(
      "{}: out of memory: the grid's {} unknowns need about {:.2f} GiB, more than the {:.2f} "
      "GiB{}. Use fewer cells",
      given.name, unknowns.size(), needed / 0x1p30, available / 0x1p30, limiter));
}

Outcome StencilCase::run(const RunOptions& options, Deliveries deliveries) const try {
  StencilRun state(*this, options);
  Outcome& outcome = state.outcome;
  const bool is_first = state.ranks.is_first();
  choose_and_solve(state);
  if (!state.gpu_obstacle.empty())
    outcome.report.warnings.push_back(gpu_warning(state.gpu_obstacle));
  if (is_first) add_stencil_findings(state);
  share_with_ranks(state);
  if (deliveries.arrays && is_first) {
    stencil::Rows rows =
        stencil::assemble(model, analysis, state.problem, 0, state.unknowns.size());
    outcome.arrays["matrix"] = std::move(rows.matrix);
    outcome.arrays["rhs"] = std::move(rows.rhs);
  }
  if (deliveries.fields && is_first)
    outcome.fields.on_nodes.push_back({"value", std::move(state.field)});
  outcome.cells = 1;
  for (int axis = 0; axis < model.domain.axes; ++axis) outcome.cells *= model.domain.cells[axis];
  outcome.report.read_seconds = read_seconds;
  return std::move(outcome);
} catch (const stencil::BadProblem& error) {
  throw InputError(error.what());
} catch (const std::length_error& error) {
  throw ResourceError(error.what());
}

}  // namespace yoke
