#include "yoke/solve/attempts.hpp"

#include <fmt/core.h>

#include "yoke/core/error.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/solve/factory.hpp"
#include "yoke/solve/ladder.hpp"
#include "yoke/solve/messages.hpp"
#include "yoke/solve/verification.hpp"

namespace yoke {
namespace {

// Iterations in which the residual must halve.
constexpr int hasty_patience = 30;
constexpr int usual_patience = 3000;

struct Attempt {
  SolverSettings solver;
  Verdict worst;
  Columns x;
  std::string message;
  std::vector<LevelReport> levels;
  double seconds = 0;
  double solve_seconds = 0;
  Traffic traffic;

  [[nodiscard]] bool failed() const { return worst.status == Status::not_converged; }
};

bool is_worse(const Verdict& a, const Verdict& b) {
  const auto rank = [](const Verdict& v) {
    return std::tuple(v.status == Status::not_converged, v.reason == Reason::rounding_limit,
                      v.residual);
  };
  return rank(a) > rank(b);
}

Attempt attempt(const Rung& rung, const Study& study, const RunOptions& options) {
  const Layout& rows = *study.problem.matrix.rows();
  Stopwatch watch(rows);
  const std::string label = label_of(rung.settings);
  Effort effort{rung.settings.max_iterations ? std::numeric_limits<int>::max() : usual_patience,
                {}};
  if (rung.hasty) effort.patience = hasty_patience;
  if (options.on_progress) {
    options.on_progress({label, 0, 1});
    effort.on_iteration = [&](int done, double residual) {
      options.on_progress({label, done, residual});
    };
  }

  BuiltSolver built;
  std::string obstacle;
  try {
    built = build_solver(rung.settings, study);
  } catch (const MethodError& error) {
    obstacle = fmt::format(": {}; try method = \"auto\"", error.what());
  }
  const double setup_seconds = watch.lap(rows);
  const Traffic before = rows.ranks().traffic();

  Attempt result;
  result.solver = rung.settings;
  double initial_residual = 0;
  for (std::size_t column = 0; column < study.problem.rhs.size(); ++column) {
    Verdict verdict = solve_and_verify(built.iteration.get(), rung.settings, study, column, effort);
    result.x.push_back(std::move(verdict.x));
    initial_residual = std::max(initial_residual, verdict.initial_residual);
    if (column == 0 || is_worse(verdict, result.worst)) result.worst = std::move(verdict);
  }
  result.worst.initial_residual = initial_residual;
  result.solve_seconds = watch.lap(rows);
  result.seconds = setup_seconds + result.solve_seconds;
  const Traffic& after = rows.ranks().traffic();
  result.traffic = {after.messages - before.messages, after.bytes - before.bytes,
                    after.reductions - before.reductions};
  result.levels = *built.levels;
  if (result.levels.empty() || built.iteration == nullptr) {
    result.levels = {level_report(study.problem.matrix)};
    result.levels[0].setup_seconds = setup_seconds;
    result.levels[0].solve_seconds = result.solve_seconds;
  }

  const Reason reason = result.worst.reason;
  if (result.failed() && built.looks_singular && reason != Reason::rounding_limit &&
      reason != Reason::max_iterations) {
    result.worst.reason = Reason::inconsistent;
  }
  result.message = explain(result.worst, result.solver) + (result.failed() ? obstacle : "");
  return result;
}

/// Whether no other solver could do better, or the user's budget is spent.
bool is_final(const Attempt& attempt) {
  switch (attempt.worst.reason) {
    case Reason::rounding_limit:
      return true;
    case Reason::inconsistent:
      // Factors of a nearly singular matrix may still serve as a preconditioner.
      return attempt.solver.method != Method::direct;
    case Reason::max_iterations:
      return attempt.solver.max_iterations.has_value();
    default:
      return !attempt.failed();
  }
}

}  // namespace

Columns attempt_solvers(const DeviceProblem& problem, const SolverSettings& wanted,
                        const RunOptions& options, Report& report) {
  Stopwatch watch(*problem.matrix.rows());
  const Study study(problem);
  Ladder ladder(wanted, study);
  std::optional<Attempt> best;
  std::size_t best_place = 0;
  std::vector<AttemptReport> tried;
  while (const std::optional<Rung> rung = ladder.next(tried)) {
    Attempt next = attempt(*rung, study, options);
    const bool final = is_final(next);
    tried.push_back({next.solver, next.worst.reason, next.message, next.worst.iterations,
                     next.worst.residual, next.seconds});
    const bool is_best = !best || !next.failed() || best->worst.reason == Reason::setup_failed ||
                         next.worst.residual <= best->worst.residual;
    if (is_best) {
      best = std::move(next);
      best_place = tried.size() - 1;
    } else if (final) {
      best->worst.reason = next.worst.reason;
      best->message = explain(best->worst, best->solver);
    }
    if (final) break;
  }
  tried.erase(tried.begin() + static_cast<std::ptrdiff_t>(best_place));

  report.solve_seconds = best->solve_seconds;
  report.setup_seconds = watch.lap(*problem.matrix.rows()) - best->solve_seconds;
  report.traffic = best->traffic;
  report.status = best->worst.status;
  report.reason = best->worst.reason;
  report.message = best->message;
  report.warnings.clear();
  if (!best->failed() && report.reason == Reason::rounding_limit)
    report.warnings.push_back(report.message);
  report.iterations = best->worst.iterations;
  report.history = std::move(best->worst.history);
  report.initial_residual = best->worst.initial_residual;
  report.residual = best->worst.residual;
  report.settings.solver = best->solver;
  report.levels = std::move(best->levels);
  if (const std::string grounds = ladder.grounds(); !grounds.empty()) {
    report.choice = fmt::format("{}: {}", label_of(best->solver), grounds);
    if (!tried.empty()) report.choice += fmt::format("; {} fell short", label_of(tried[0].solver));
    if (tried.size() > 1) report.choice += fmt::format(", as did {} more", tried.size() - 1);
  }
  report.attempts = std::move(tried);
  return std::move(best->x);
}

}  // namespace yoke
