#include "yoke/solve/verifier.hpp"

#include <algorithm>

#include "yoke/solve/solve_kernels.hpp"

namespace yoke {
namespace {

constexpr double default_rtol = 1e-8;
constexpr int default_max_iterations = 10000;
// With scaled rows, the relative residual may be this many times what the tolerance allows.
constexpr double scaled_slack = 100;
constexpr double worst_rounding_limit = 1e-4;
// Beyond this a method's own residual has parted from the true one.
constexpr double deepest_correction = 1e-14;

}  // namespace

Verifier::Verifier(const SolverSettings& settings, const Study& study, const Vector<double>& b,
                   const Vector<double>* guess)
    : settings_(settings),
      study_(study),
      a_(study.problem.matrix),
      b_(b),
      most_iterations_(settings.max_iterations.value_or(default_max_iterations)),
      least_iterations_(std::min(settings.min_iterations.value_or(1), most_iterations_)) {
  Vector<double>& x = verdict_.x = Vector<double>(a_.scalar_rows());
  unit_ = norm(b_);
  const bool chases_zero = settings.iterations || settings.atol || settings.reduction;
  const bool has_guess = guess != nullptr && (unit_ > 0 || chases_zero);
  has_guess ? combine(x, {*guess}) : fill(x, 0);
  if (has_guess) study.null_space.remove_from(x);

  const double rtol = unit_ > 0 ? settings.rtol.value_or(default_rtol) : 0;
  // If b is zero, the first residual stands in for it.
  if (unit_ == 0) {
    (study.problem.function ? study.problem.function : make_operator(a_))->residual(b_, x, r_);
  }
  scaled_unit_ = norm(unit_ > 0 ? b_ : r_, study.analysis.row_scales);
  if (unit_ == 0) unit_ = norm(r_);
  if (unit_ == 0) return;
  if (scaled_unit_ == 0) scaled_unit_ = 1;

  if (has_guess) {
    now_ = measure(x, false);
  } else {
    combine(r_, {b_});
    now_ = {{1, 1}, {1, 1}};
  }
  verdict_.initial_residual = now_.plain.residual;
  allowed_ = std::max({rtol, settings.atol.value_or(0) / unit_,
                       settings.reduction.value_or(0) * now_.plain.residual});
  if (now_.plain.residual == 0) return;
  goes_on_ = settings.iterations || !is_met(now_) || least_iterations_ > 0;
  if (!settings.iterations) unreachable_ = unreachable_share();
}

Limits Verifier::limits(int patience) const {
  if (settings_.iterations) return {.max_iterations = *settings_.iterations};
  return {.reduction = needed_reduction(),
          .min_iterations = least_iterations_ - verdict_.iterations,
          .max_iterations = most_iterations_ - verdict_.iterations,
          // Noise is not worth a long wait.
          .patience = is_rounding(now_) ? std::min(patience, 20) : patience};
}

Vector<double>& Verifier::unit_residual() {
  // What rounding leaves in huge rows would hide the small ones from the method. But a residual
  // that is cleaned of it is no longer in the range of a singular matrix.
  if (!study_.problem.edges && now_.plain.residual <= allowed_ && !is_met(now_) &&
      !is_rounding(now_)) {
    measure(verdict_.x, true);
  }
  keep_reachable(r_);
  size_ = norm(r_);
  combine(r_, {(size_ > 0 ? 1 / size_ : 0) * r_});
  return r_;
}

void Verifier::take_correction(const MonitorState& state, bool is_from_batch) {
  stop_ = state.reason;
  verdict_.iterations += state.iterations;
  combine(candidate_, {verdict_.x, size_ * candidate_});
  study_.null_space.remove_from(candidate_);
  if (settings_.iterations) {
    goes_on_ = false;
    const Measurement next = measure(candidate_, false);
    locate_growth(next);
    is_unchecked_ = next.is_finite();
    if (is_unchecked_) std::swap(verdict_.x, candidate_), now_ = next;
    return;
  }

  const bool gained = consider_candidate();
  const bool is_due = !is_met(now_) || verdict_.iterations < least_iterations_;
  const bool is_least_squares = is_inconsistent() && verdict_.iterations > 0;
  const bool may_gain = gained && (stop_ == Reason::tolerance || stop_ == Reason::breakdown);
  goes_on_ =
      is_due && now_.plain.residual > 0 && (is_from_batch || (may_gain && !is_least_squares));
  if (goes_on_ && verdict_.iterations >= most_iterations_) {
    stop_ = Reason::max_iterations;
    goes_on_ = false;
  }
  // The residual is the candidate's, which may have been turned down.
  if (goes_on_ && !gained) measure(verdict_.x, false);
}

Verdict Verifier::conclude() && {
  std::tie(verdict_.status, verdict_.reason) = judge();
  verdict_.residual = now_.plain.residual;
  return std::move(verdict_);
}

double Verifier::Measurement::worst() const {
  return std::max(plain.residual, scaled.residual / scaled_slack);
}

Verifier::Measurement Verifier::measure(const Vector<double>& x, bool drops_noise) {
  if (study_.problem.function) {
    // Without the entries, nothing can be put down to rounding.
    study_.problem.function->residual(b_, x, r_);
    const double residual = norm(r_) / unit_;
    return {{residual, residual}, {residual, residual}};
  }
  a_.columns()->update(x);
  const Totals<4> squares = total_over_scalar_rows(a_, 4, [&]<class Rows>(int p, Rows part) {
    return MeasureResidual<Rows>{
        part,        b_[p], x[p], study_.analysis.row_scales[p], 1 / unit_, 1 / scaled_unit_,
        drops_noise, r_[p]};
  });
  return {{std::sqrt(squares[0]), std::sqrt(squares[1])},
          {std::sqrt(squares[2]), std::sqrt(squares[3])}};
}

/// Where sweeps diverge, the flow solver that calls them has a cell to look at.
void Verifier::locate_growth(const Measurement& next) {
  if (settings_.method != Method::point_implicit || is_met(next) || is_rounding(next) ||
      next.plain.residual <= now_.plain.residual) {
    return;
  }
  const Layout& rows = *r_.layout();
  const double size = largest_size(r_);
  const double from_end = total_over_rows(rows, [&](int p) {
    return FindFirstAsLarge{r_[p], size, rows.total() - rows.first(p)};
  })[0];
  const GlobalIndex row = rows.total() - std::max<GlobalIndex>(1, from_end);
  verdict_.growing_row = study_.problem.given_row(row);
}

/// Whether both rules would hold but for rounding.
bool Verifier::is_rounding(const Measurement& m) const {
  return m.is_finite() && std::max(m.plain.excess, m.scaled.excess / scaled_slack) <=
                              std::max(allowed_, rounding_share);
}

/// Takes out what no x can match: empty rows, and the null space of a symmetric matrix.
/// Returns false if none of that is known.
bool Verifier::keep_reachable(Vector<double>& r) const {
  const Analysis& matrix = study_.analysis;
  if (matrix.zero_diagonals > 0) {
    for_each_row(*a_.scalar_rows(), [&](int p) {
      return ClearEmptyRows{matrix.row_scales[p], r[p]};
    });
  }
  if (matrix.symmetric) study_.null_space.remove_from(r);
  return matrix.zero_diagonals > 0 || (matrix.symmetric && !study_.null_space.empty());
}

double Verifier::unreachable_share() {
  combine(correction(), {b_});
  if (!keep_reachable(candidate_)) return 0;
  combine(candidate_, {b_, -1 * candidate_});
  return norm(candidate_) / unit_;
}

double Verifier::needed_reduction() const {
  if (is_met(now_)) return 1;
  // Edge elements may be singular, and then there is nothing to gain below what the rules ask.
  if (study_.problem.edges && now_.plain.residual <= allowed_) return 0.4;
  // Once only the scaled rule fails, rows differ widely, and they get the full tolerance too.
  const double residual =
      now_.plain.residual <= allowed_ ? now_.scaled.residual : now_.plain.residual;
  const double needed = 0.98 * allowed_ / residual;
  if (verdict_.iterations == 0) return std::max(needed, deepest_correction);
  return std::clamp(needed, is_rounding(now_) ? 1e-2 : deepest_correction, 0.1);
}

/// Keeps the candidate if it is better, and returns whether it is clearly so.
bool Verifier::consider_candidate() {
  const Measurement next = measure(candidate_, false);
  locate_growth(next);
  if (!next.is_finite()) return false;
  const bool is_near = next.worst() < 2 * now_.worst();
  const bool gained = next.worst() < 0.5 * now_.worst() ||
                      (next.plain.residual < 0.5 * now_.plain.residual && is_near);
  // A correction that ends here must not trade the rounding limit for a slightly smaller norm.
  const bool is_last = !gained || stop_ != Reason::tolerance;
  if (is_last && is_rounding(now_) && !is_rounding(next) && !is_met(next)) return false;
  // At the rounding limit the norm wanders, so an iterate that has reached it may be a bit worse.
  const bool settles = is_rounding(next) && !is_rounding(now_) && is_near;
  if (gained || settles || is_met(next) || next.worst() < now_.worst()) {
    std::swap(verdict_.x, candidate_);
    now_ = next;
  }
  return gained;
}

std::pair<Status, Reason> Verifier::judge() const {
  const auto failure = [](Reason reason) { return std::pair(Status::not_converged, reason); };
  const std::pair success(Status::converged, Reason::tolerance);
  if (!stop_) return goes_on_ ? failure(Reason::setup_failed) : success;
  if (settings_.iterations) {
    if (!is_unchecked_) return failure(Reason::divergence);
    const bool ran_out = stop_ == Reason::tolerance || stop_ == Reason::max_iterations;
    return {Status::unchecked, ran_out ? Reason::fixed_iterations : *stop_};
  }
  if (is_met(now_)) return success;
  if (is_inconsistent()) return failure(Reason::inconsistent);
  if (!is_rounding(now_) || stop_ == Reason::max_iterations) {
    return failure(stop_ == Reason::tolerance ? Reason::stagnation : *stop_);
  }
  if (now_.plain.residual <= allowed_) return success;
  // If rounding alone is this large, x is huge, as it gets when b is outside the range of A.
  if (now_.plain.residual >= worst_rounding_limit) return failure(Reason::inconsistent);
  return {settings_.has_tolerance() ? Status::not_converged : Status::converged,
          Reason::rounding_limit};
}

}  // namespace yoke
