#include "yoke/solve/auto_solver.hpp"

#include <fmt/format.h>

#include "yoke/core/error.hpp"
#include "yoke/core/json_output.hpp"
#include "yoke/methods/method.hpp"
#include "yoke/methods/unused_keys.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/solve/least_squares.hpp"
#include "yoke/solve/messages.hpp"
#include "yoke/solve/null_search.hpp"

namespace yoke {
namespace {

constexpr int most_updates_on_fallback = 16;
// Below this, a least residual may be that of a weak coupling which the normal equations miss.
constexpr double least_inconsistency = 1e-7;

bool is_same(const Candidate& a, const Candidate& b) {
  return a.is_tentative == b.is_tentative &&
         settings_json({a.settings, {}}) == settings_json({b.settings, {}});
}

void describe(Attempt& best, std::vector<AttemptReport> others, const SolverSettings& wanted,
              const std::string& grounds, Report& report) {
  report.solve_seconds = best.solve_seconds;
  report.traffic = best.traffic;
  report.kept = best.kept;
  report.status = best.worst.status;
  report.reason = best.worst.reason;
  report.message = best.message;
  report.warnings = warnings_of(best.worst, best.solver);
  report.iterations = best.worst.iterations;
  report.history = std::move(best.worst.history);
  report.initial_residual = best.worst.initial_residual;
  report.residual = best.worst.residual;
  report.error_estimate = best.worst.error_estimate;
  report.settings.solver = without_unused_keys(best.solver);
  if (auto warning = warning_of_unused_keys(wanted, best.solver)) {
    report.warnings.push_back(std::move(*warning));
  }
  report.levels = std::move(best.levels);
  if (!grounds.empty()) {
    report.choice = fmt::format("{}: {}", label_of(best.solver), grounds);
    if (!others.empty())
      report.choice += fmt::format("; {} fell short", label_of(others[0].solver));
    if (others.size() > 1) report.choice += fmt::format(", as did {} more", others.size() - 1);
  }
  report.attempts = std::move(others);
}

}  // namespace

AutoSolver::AutoSolver(const DeviceProblem& problem, SolverSettings wanted,
                       const OnProgress& on_progress)
    : problem_(problem), wanted_(std::move(wanted)), on_progress_(on_progress) {
  Stopwatch watch(rows());
  profile_.emplace(problem);
  setup_seconds_ = watch.lap(rows());
}

void AutoSolver::set_limits(const SolverSettings& wanted) {
  copy_limits(wanted, wanted_);
  if (kept_) kept_->set_limits(wanted);
}

void AutoSolver::follow(Reuse reuse) {
  Stopwatch watch(rows());
  is_profile_stale_ = reuse != Reuse::none && !needs_profile();
  if (!is_profile_stale_) renew_profile(reuse != Reuse::none);
  // The first choice may suit again. If it keeps failing, it is tried ever more rarely.
  if (reuse == Reuse::automatic && is_fallback_ && ++updates_on_fallback_ >= fallback_term_) {
    kept_.reset();
    updates_on_fallback_ = 0;
    fallback_term_ = std::min(2 * fallback_term_, most_updates_on_fallback);
  }
  if (kept_ && !kept_->follow(reuse)) rebuild();
  setup_seconds_ += watch.lap(rows());
}

/// A profile takes two passes over the matrix, and a fixed number of sweeps uses none of its
/// findings.
bool AutoSolver::needs_profile() const {
  return !method_of(wanted_).repeats_own_sweeps || !wanted_.iterations ||
         !needs_only_blocks(wanted_) || !profile_->null_space.empty() ||
         profile_->matrix.zero_diagonals > 0;
}

void AutoSolver::renew_profile(bool may_keep) {
  is_profile_stale_ = is_null_space_checked_ = false;
  has_searched_ = false;
  if (may_keep && profile_->renew()) return;
  kept_.reset();
  if (may_keep) {
    MatrixProfile renewed = std::move(profile_->matrix);
    profile_.emplace(problem_, std::move(renewed));
  } else {
    profile_.emplace(problem_);
  }
}

void AutoSolver::rebuild() {
  Candidate candidate = kept_->candidate();
  kept_.emplace(std::move(candidate), *profile_, on_progress_);
}

void AutoSolver::set_up() {
  if (kept_ && kept_->method() != nullptr) return;
  Stopwatch watch(rows());
  Planner planner(wanted_, *profile_);
  is_fallback_ = false;
  while (std::optional<Candidate> candidate = planner.next({})) {
    if (kept_.emplace(std::move(*candidate), *profile_, on_progress_).method() != nullptr) break;
    is_fallback_ = true;
  }
  setup_seconds_ += watch.lap(rows());
}

Solver<double>& AutoSolver::preconditioner(int applications) {
  set_up();
  if (kept_->method() == nullptr) throw MethodError(kept_->obstacle());
  kept_->note_applications(applications);
  return kept_->method()->preconditioner();
}

/// Where the solver's factors or its failure point to a null space, it looks for that and tries
/// again.
Attempt AutoSolver::attempt(const RightHandSides& given) {
  const bool may_search = problem_.seeks_null_space && !problem_.may_have_large_null_space() &&
                          !wanted_.iterations && kept_->method() != nullptr;
  if (may_search && kept_->regularity() == Regularity::singular && !has_searched_) search();
  Attempt result = attempt_on_reachable(given);
  const bool fell_short = result.failed() && result.worst.reason != Reason::inconsistent &&
                          result.worst.reason != Reason::rounding_limit;
  if (may_search && (fell_short || result.worst.hints_at_null_space)) {
    bool has_learnt = false;
    // No search follows a factorization, which has shown all null vectors, or a contrast so high
    // that a stiff island would pass for one. An operator is searched at once, as it is never
    // factored.
    const MatrixProfile& matrix = profile_->matrix;
    const bool is_promising = problem_.function
                                  ? matrix.symmetric && fell_short
                                  : result.worst.hints_at_null_space || matrix.bodies.are_split;
    if (is_promising && !has_searched_ && !kept_->regularity() &&
        !matrix.may_have_lost_couplings() && !result.is_out_of_iterations()) {
      has_learnt = search();
    }
    if (profile_->lacks_left_null_space()) {
      search_left_null_space(*profile_, wanted_.allow_direct.value_or(true));
      has_learnt = true;
    }
    if (has_learnt) result = attempt_on_reachable(given);
  }
  return result;
}

Attempt AutoSolver::attempt_on_reachable(const RightHandSides& given) {
  if (!problem_.nullspace.empty() && profile_->lacks_left_null_space()) {
    search_left_null_space(*profile_, wanted_.allow_direct.value_or(true));
  }
  const Columns cleaned = profile_->cleaned(given.rhs);
  return kept_->attempt({cleaned.empty() ? given.rhs : cleaned, given.guess});
}

bool AutoSolver::search() {
  has_searched_ = true;
  const bool has_found = search_null_space(*profile_, *kept_->method());
  kept_->method()->wrap_preconditioner([&](SolverPtr<double> inner) {
    return keep_out_of(profile_->null_space, profile_->matrix.symmetric, std::move(inner));
  });
  return has_found;
}

/// Where the null space is not known in full, a solver may have run far along it.
void AutoSolver::settle_for_least_squares(const RightHandSides& given, Attempt& best) const {
  Verdict& verdict = best.worst;
  if (!best.failed() || verdict.reason == Reason::inconsistent ||
      verdict.reason == Reason::rounding_limit) {
    return;
  }
  const bool may_be_inconsistent = !profile_->null_space.empty() &&
                                   !profile_->matrix.may_have_lost_couplings() &&
                                   verdict.reason != Reason::setup_failed;
  if ((verdict.is_inconsistent || may_be_inconsistent) &&
      (!problem_.function || profile_->matrix.symmetric) && !best.is_out_of_iterations()) {
    const Columns cleaned = profile_->cleaned(given.rhs);
    LeastSquares found = least_squares(*profile_, cleaned.empty() ? given.rhs : cleaned);
    verdict.is_inconsistent |= found.has_converged && found.residual > least_inconsistency;
    if (verdict.is_inconsistent) {
      best.x = std::move(found.x);
      verdict.residual = found.residual;
      verdict.error_estimate.reset();
    }
  }
  if (!verdict.is_inconsistent) return;
  verdict.reason = Reason::inconsistent;
  best.message = explain(verdict, best.solver);
}

/// A stale set-up is not the reason why a solve fails, unless the user asked to keep it and to
/// stop.
std::optional<Attempt> AutoSolver::attempt_with_kept(const RightHandSides& given,
                                                     std::vector<AttemptReport>& abandoned) {
  if (!kept_) return std::nullopt;
  if (kept_->is_worn()) rebuild();
  std::optional<Attempt> first = attempt(given);
  const Reason reason = first->worst.reason;
  if (!kept_->staleness() || !first->failed() || reason == Reason::rounding_limit ||
      reason == Reason::inconsistent ||
      (kept_->staleness() == Reuse::all && first->is_out_of_iterations())) {
    return first;
  }
  abandoned.push_back(first->summary());
  first.reset();
  rebuild();
  return attempt(given);
}

Columns AutoSolver::solve(const RightHandSides& given, Report& report) {
  Stopwatch watch(rows());
  // Nothing tells when a function begins to compute something else.
  if (problem_.function || (is_profile_stale_ && needs_profile())) renew_profile(true);
  // A preconditioner alone may get the null space of a system that its matrix only approximates.
  if (!std::exchange(is_null_space_checked_, true)) check_given_null_space(*profile_);

  std::vector<AttemptReport> stale;
  std::optional<Attempt> early = attempt_with_kept(given, stale);
  const Candidate early_candidate = kept_ ? kept_->candidate() : Candidate();
  const bool is_settled =
      early && early->is_final() && !(is_fallback_ && early->is_out_of_iterations());
  if (!is_settled) kept_.reset();

  Planner planner(wanted_, *profile_);
  std::vector<AttemptReport> tried;
  const auto next_attempt = [&]() -> std::optional<Attempt> {
    if (is_settled) return std::exchange(early, {});
    kept_.reset();
    std::optional<Candidate> candidate = planner.next(tried);
    if (!candidate) return std::nullopt;
    if (early && is_same(*candidate, early_candidate)) return std::exchange(early, {});
    // One search with an iteration is enough, but factors see more.
    if (kept_.emplace(std::move(*candidate), *profile_, on_progress_).regularity())
      has_searched_ = false;
    return attempt(given);
  };

  std::optional<Attempt> best;
  std::size_t best_place = 0;
  while (std::optional<Attempt> next = next_attempt()) {
    const bool final = next->is_final();
    tried.push_back(next->summary());
    const bool is_best = !best || !next->failed() || next->worst.reason == Reason::inconsistent ||
                         best->worst.reason == Reason::setup_failed ||
                         next->worst.residual <= best->worst.residual;
    if (is_best) {
      best = std::move(next);
      best_place = tried.size() - 1;
    } else if (final) {
      best->worst.reason = next->worst.reason;
      best->worst.is_inconsistent |= next->worst.is_inconsistent;
      best->worst.is_lost_in_rounding |= next->is_hopeless;
      best->message = explain(best->worst, best->solver);
    }
    if (final) break;
  }
  settle_for_least_squares(given, *best);
  if (!is_settled) is_fallback_ = tried.size() > 1;
  if (!is_fallback_) fallback_term_ = 1;
  tried.erase(tried.begin() + static_cast<std::ptrdiff_t>(best_place));

  report.setup_seconds = std::exchange(setup_seconds_, 0) + watch.lap(rows()) - best->solve_seconds;
  describe(*best, std::move(tried), wanted_, planner.grounds(), report);
  report.attempts.insert(report.attempts.begin(), stale.begin(), stale.end());
  return std::move(best->x);
}

}  // namespace yoke
