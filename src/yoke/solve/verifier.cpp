#include "yoke/solve/verifier.hpp"

#include <algorithm>

#include "yoke/methods/method.hpp"
#include "yoke/solve/error_check.hpp"
#include "yoke/solve/solve_kernels.hpp"

namespace yoke {
namespace {

constexpr double default_rtol = 1e-8;
constexpr int default_max_iterations = 10000;
// With scaled rows, the relative residual may be this many times what the tolerance allows.
constexpr double scaled_slack = 100;
// Beyond this a method's own residual has parted from the true one.
constexpr double deepest_correction = 1e-14;
// At the rounding limit, for an x whose error is not known.
constexpr double worst_unchecked_residual = 1e-4;

/// Of the plain residual and that with scaled rows, the one that is further from its tolerance.
double worst_of(const ResidualSize& m) {
  return std::max(m.plain.residual, m.scaled.residual / scaled_slack);
}

bool is_preconditioned(const SolverSettings& settings) {
  if (method_of(settings).is_krylov() && !settings.preconditioner) return false;
  const Method& method = method_of(preconditioner_or_self(settings));
  return !method.is_identity && !method.is_callers;
}

}  // namespace

Verifier::Verifier(const SolverSettings& settings, const SystemProfile& profile,
                   const Vector<double>& b, const Vector<double>* guess)
    : settings_(settings),
      profile_(profile),
      rows_(profile.problem.matrix.scalar_rows()),
      b_(&b),
      most_iterations_(settings.max_iterations.value_or(default_max_iterations)),
      least_iterations_(std::min(settings.min_iterations.value_or(1), most_iterations_)) {
  Vector<double>& x = verdict_.x = Vector<double>(rows_);
  units_.plain = norm(b);
  is_b_zero_ = units_.plain == 0;
  const bool chases_zero = settings.iterations || settings.atol || settings.reduction;
  const bool has_guess = guess != nullptr && (!is_b_zero_ || chases_zero);
  has_guess ? combine(x, {*guess}) : fill(x, 0);
  if (has_guess) profile.null_space.remove_from(x);

  const double rtol = is_b_zero_ ? 0 : settings.rtol.value_or(default_rtol);
  // If b is zero, the first residual stands in for it.
  if (is_b_zero_) measure_residual(profile, b, x, r_, {});
  units_.scaled = norm(is_b_zero_ ? r_ : b, profile.matrix.row_scales);
  if (is_b_zero_) units_.plain = norm(r_);
  if (units_.plain == 0) return;
  if (units_.scaled == 0) units_.scaled = 1;

  if (has_guess) {
    now_ = measure(x, false);
  } else {
    combine(r_, {b});
    now_ = {{1, 1}, {1, 1}, 1};
  }
  verdict_.initial_residual = now_.plain.residual;
  allowed_ = std::max({rtol, settings.atol.value_or(0) / units_.plain,
                       settings.reduction.value_or(0) * now_.plain.residual});
  if (!settings.iterations) set_aside_unreachable();
  goes_on_ =
      now_.plain.residual > 0 && (settings.iterations || !is_met(now_) || least_iterations_ > 0);
}

Limits Verifier::limits(int stall_window) const {
  if (settings_.iterations) return {.max_iterations = *settings_.iterations};
  return {.reduction = needed_reduction(),
          .min_iterations = least_iterations_ - verdict_.iterations,
          .max_iterations = most_iterations_ - verdict_.iterations,
          // A residual that is only rounding is not worth a long wait.
          .stall_window = is_rounding(now_) ? std::min(stall_window, 20) : stall_window};
}

Vector<double>& Verifier::unit_residual() {
  // What rounding leaves in huge rows would hide the small ones from the method. But a residual
  // that is cleaned of it is no longer in the range of a singular matrix.
  if (!profile_.may_have_large_null_space() && now_.plain.residual <= allowed_ && !is_met(now_) &&
      !is_rounding(now_)) {
    measure(verdict_.x, true);
  }
  profile_.keep_reachable(r_);
  has_residual_of_x_ = false;
  size_ = norm(r_);
  combine(r_, {(size_ > 0 ? 1 / size_ : 0) * r_});
  return r_;
}

void Verifier::take_correction(const MonitorState& state, bool is_from_batch) {
  stop_ = state.reason;
  verdict_.iterations += state.iterations;
  combine(candidate_, {verdict_.x, size_ * candidate_});
  profile_.null_space.remove_from(candidate_);
  if (settings_.iterations) {
    goes_on_ = false;
    const ResidualSize next = measure(candidate_, false);
    locate_growth(next);
    is_unchecked_ = next.is_finite();
    if (is_unchecked_) std::swap(verdict_.x, candidate_), now_ = next;
    return;
  }

  const bool gained = consider_candidate();
  const bool is_due = !is_met(now_) || verdict_.iterations < least_iterations_;
  const bool may_gain = gained && (stop_ == Reason::tolerance || stop_ == Reason::breakdown);
  // If large rows make up the residual, a correction may end before it has touched the small ones.
  const bool deepens = !gained && stop_ == Reason::tolerance && !goes_deep_ &&
                       !profile_.may_have_large_null_space() && now_.plain.residual <= allowed_ &&
                       !is_rounding(now_);
  goes_deep_ |= deepens;
  goes_on_ = is_due && now_.plain.residual > 0 && (is_from_batch || may_gain || deepens);
  if (goes_on_ && verdict_.iterations >= most_iterations_) {
    stop_ = Reason::max_iterations;
    goes_on_ = false;
  }
  // The residual is the candidate's, which may have been turned down.
  if (goes_on_ && !gained) measure(verdict_.x, false);
}

bool Verifier::has_error_to_check() const {
  return !settings_.iterations && !is_b_zero_ && !profile_.may_have_large_null_space() &&
         settings_.error_tolerance != 1.0 && (is_met(now_) || is_rounding(now_));
}

void Verifier::check_error(Krylov<double>& method, const IterationControl& control) {
  Vector<double>& x = verdict_.x;
  if (!has_error_to_check()) return;
  const double rounding = unit_roundoff * now_.terms;
  const double folds = std::log(verdict_.initial_residual / now_.plain.residual);
  Refinement refinement(
      profile_, method, *b_, x, r_, correction(),
      {.pace = verdict_.iterations / (folds > 0.5 ? folds : 0.5),
       .terms = now_.terms * units_.scaled,
       .is_preconditioned = is_preconditioned(settings_),
       .is_direct = method_of(settings_).is_direct,
       .has_residual = has_residual_of_x_ && now_.scaled.residual > 30 * rounding});
  size_ = 1;
  const auto listener = [&](double residual) {
    const double relative = record(residual);
    if (control.on_iteration) control.on_iteration(recorded(), relative);
  };
  const ErrorFindings found =
      yoke::check_error(settings_, profile_, refinement, x,
                        {.iterations = verdict_.iterations,
                         .iterations_left = most_iterations_ - verdict_.iterations,
                         .stall_window = control.stall_window,
                         .allowed_residual = allowed_,
                         .rounding = rounding},
                        listener);
  verdict_.iterations += found.iterations;
  if (found.is_out_of_iterations) stop_ = Reason::max_iterations;
  if (found.has_changed_x) {
    now_ = measure(x, false);
    // The corrections have only lowered the residual, so what is new is the rounding of x.
    now_.plain.excess = now_.scaled.excess = 0;
  }
  verdict_.error_estimate = found.estimate;
  verdict_.sensitivity = found.sensitivity;
  verdict_.is_lost_in_rounding = found.is_lost_in_rounding;
  verdict_.has_large_error = found.has_large_error;
  verdict_.hints_at_null_space = found.hints_at_null_space;
  is_accurate_ = found.is_accurate;
}

Verdict Verifier::conclude() && {
  std::tie(verdict_.status, verdict_.reason) = judge();
  if (verdict_.reason == Reason::rounding_limit && may_hide_null_vector()) {
    verdict_.hints_at_null_space = true;
  }
  if (verdict_.is_inconsistent &&
      (verdict_.status == Status::converged || verdict_.reason == Reason::rounding_limit)) {
    verdict_.status = Status::not_converged;
    verdict_.reason = Reason::inconsistent;
  }
  verdict_.residual = std::hypot(now_.plain.residual, unreachable_);
  return std::move(verdict_);
}

/// The rounding that keeps the residual up may be that of a huge null vector in x. For a symmetric
/// matrix, the energy of x then all but vanishes.
bool Verifier::may_hide_null_vector() const {
  if (!profile_.matrix.symmetric) return true;
  const double size = norm(verdict_.x);
  Vector<double> scaled(rows_);
  apply_diagonal(profile_.matrix.row_scales, 1 / units_.scaled, *b_, scaled);
  return std::fabs(dot_to_host(verdict_.x, scaled)) / size < 1e-13 * now_.terms;
}

ResidualSize Verifier::measure(const Vector<double>& x, bool drops_noise) {
  ResidualSize m = measure_residual(profile_, *b_, x, r_, units_, drops_noise);
  has_residual_of_x_ = &x == &verdict_.x && !drops_noise;
  // Where rounding is larger than the tolerance, a residual may meet that by chance.
  if (!drops_noise && allowed_ > 0 && is_met(m) && unit_roundoff * m.terms > allowed_) {
    accurate_residual(profile_, *b_, x, r_);
    m.plain.residual = norm(r_) / units_.plain;
    m.scaled.residual = norm(r_, profile_.matrix.row_scales) / units_.scaled;
  }
  return m;
}

bool Verifier::is_met(const ResidualSize& m) const {
  return m.is_finite() && worst_of(m) <= allowed_;
}

/// Finds the row with the largest residual, so that a flow solver has a cell to look at.
void Verifier::locate_growth(const ResidualSize& next) {
  if (method_of(settings_).advice_on_divergence.empty() || is_met(next) || is_rounding(next) ||
      next.plain.residual <= now_.plain.residual) {
    return;
  }
  const Layout& rows = *r_.layout();
  const double size = largest_size(r_);
  const double from_end = total_over_rows(rows, [&](int p) {
    return FindFirstAsLarge{r_[p], size, rows.total() - rows.first(p)};
  })[0];
  const GlobalIndex row = rows.total() - std::max<GlobalIndex>(1, from_end);
  verdict_.growing_row = profile_.info().given_row(row);
}

/// Whether both rules would hold but for rounding.
bool Verifier::is_rounding(const ResidualSize& m) const {
  return m.is_finite() && std::max(m.plain.excess, m.scaled.excess / scaled_slack) <=
                              std::max(allowed_, rounding_share);
}

/// If b is too far from the range of A, its nearest point there takes its place, which makes x the
/// least-squares solution.
void Verifier::set_aside_unreachable() {
  if (profile_.null_space.empty() && profile_.matrix.empty_rows == 0) return;
  Vector<double> reachable(rows_);
  const auto split = [&](bool is_orthogonal) {
    combine(reachable, {*b_});
    profile_.keep_reachable(reachable, is_orthogonal);
    combine(correction(), {*b_, -1 * reachable});
    return norm(candidate_) / units_.plain;
  };
  const double plain = split(false);
  const double scaled = norm(candidate_, profile_.matrix.row_scales) / units_.scaled;
  if (std::max(plain, scaled / scaled_slack) <= std::max(allowed_, 1e-12)) return;
  verdict_.is_inconsistent = true;
  unreachable_ = split(true);
  // Of a b in the left null space, only rounding is left.
  is_b_zero_ = norm(reachable) < 1e-13 * units_.plain;
  if (is_b_zero_) fill(reachable, 0), fill(verdict_.x, 0);
  profile_.keep_reachable(reachable, true);
  reachable_b_ = std::move(reachable);
  b_ = &reachable_b_;
  now_ = measure(verdict_.x, false);
}

double Verifier::needed_reduction() const {
  if (is_met(now_)) return 1;
  if (goes_deep_) return deepest_correction;
  // With a null space that is not projected out, there is nothing to gain below what the rules ask.
  if (profile_.may_have_large_null_space() && now_.plain.residual <= allowed_) return 0.4;
  // Once only the scaled rule fails, rows differ widely, and they get the full tolerance too.
  const double residual =
      now_.plain.residual <= allowed_ ? now_.scaled.residual : now_.plain.residual;
  const double needed = 0.98 * allowed_ / residual;
  if (verdict_.iterations == 0) return std::max(needed, deepest_correction);
  return std::clamp(needed, is_rounding(now_) ? 1e-2 : deepest_correction, 0.1);
}

/// Keeps the candidate if it is better, and returns whether it is clearly so.
bool Verifier::consider_candidate() {
  const ResidualSize next = measure(candidate_, false);
  locate_growth(next);
  if (!next.is_finite()) return false;
  // On a singular matrix a method may run off along a null vector.
  verdict_.hints_at_null_space = 1 + next.scaled.residual < 1e-9 * next.terms && !is_rounding(next);
  const bool is_near = worst_of(next) < 2 * worst_of(now_);
  const bool gained = worst_of(next) < 0.5 * worst_of(now_) ||
                      (next.plain.residual < 0.5 * now_.plain.residual && is_near);
  // A correction that ends here must not trade the rounding limit for a slightly smaller norm.
  const bool is_last = !gained || stop_ != Reason::tolerance;
  if (is_last && is_rounding(now_) && !is_rounding(next) && !is_met(next)) return false;
  // At the rounding limit the norm wanders, so an iterate that has reached it may be a bit worse.
  const bool settles = is_rounding(next) && !is_rounding(now_) && is_near;
  if (gained || settles || is_met(next) || worst_of(next) < worst_of(now_)) {
    std::swap(verdict_.x, candidate_);
    now_ = next;
    has_residual_of_x_ = true;
  }
  return gained;
}

std::pair<Status, Reason> Verifier::judge() const {
  const auto failure = [](Reason reason) { return std::pair(Status::not_converged, reason); };
  const std::pair success(Status::converged, Reason::tolerance);
  if (!is_accurate_) return failure(stop_ == Reason::max_iterations ? *stop_ : Reason::inaccurate);
  if (!stop_) return goes_on_ ? failure(Reason::setup_failed) : success;
  if (settings_.iterations) {
    if (!is_unchecked_) return failure(Reason::divergence);
    const bool ran_out = stop_ == Reason::tolerance || stop_ == Reason::max_iterations;
    return {Status::unchecked, ran_out ? Reason::fixed_iterations : *stop_};
  }
  if (is_met(now_)) return success;
  if (!is_rounding(now_) || stop_ == Reason::max_iterations) {
    return failure(stop_ == Reason::tolerance ? Reason::stagnation : *stop_);
  }
  if (now_.plain.residual <= allowed_) return success;
  if (!verdict_.error_estimate && now_.plain.residual >= worst_unchecked_residual) {
    return failure(Reason::inaccurate);
  }
  return {settings_.has_tolerance() ? Status::not_converged : Status::converged,
          Reason::rounding_limit};
}

}  // namespace yoke
