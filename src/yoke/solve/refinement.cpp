#include "yoke/solve/refinement.hpp"

#include <algorithm>

#include "yoke/solve/solve_kernels.hpp"

namespace yoke {
namespace {

// The bound is for the worst case, so it may be this many times the tolerance, and need never be
// below the next.
constexpr double bound_slack = 10;
constexpr double least_bound = 1e-10;
constexpr double likely_share_of_bound = 0.03;
constexpr double least_pinning_contrast = 1e12;
constexpr double negligible_sensitivity = 1e-3;
constexpr double deepest_probe = 1e-6;

}  // namespace

Refinement::Refinement(const SystemProfile& profile, Krylov<double>& method,
                       const Vector<double>& b, const Vector<double>& x, Vector<double>& residual,
                       Vector<double>& work, Setup setup)
    : profile_(profile),
      method_(method),
      b_(b),
      x_(x),
      residual_(residual),
      work_(work),
      setup_(setup),
      size_of_x_(norm(x)) {
  setup.has_residual ? void(profile_.keep_reachable(residual_)) : compute_residual();
  now_ = gauge(residual_);
}

void Refinement::compute_residual() {
  accurate_residual(profile_, b_, x_, residual_);
  profile_.keep_reachable(residual_);
}

double Refinement::estimate() const {
  return std::max({now_.estimate, likely_share_of_bound * now_.bound, unit_roundoff});
}

double Refinement::needed_reduction(double tolerance) const {
  if (now_.bound == 0) return 1;
  if (!std::isfinite(now_.bound)) return 0;
  return std::min(tolerance / now_.estimate,
                  std::max(bound_slack * tolerance, least_bound) / now_.bound);
}

MonitorState Refinement::solve_for(Vector<double>& correction, const Limits& limits,
                                   const OnIteration& listener) {
  const double size = norm(residual_);
  combine(scratch(unit_, residual_.layout()), {1 / size * residual_});
  if (std::exchange(has_gauged_residual_, false) && setup_.is_direct) {
    method_.matrix().residual(unit_, work_, correction);
    if (const double left = norm(correction); left <= limits.reduction) {
      listener(left * size);
      combine(correction, {work_});
      MonitorState state{};
      state.iterations = 1;
      state.reason = Reason::tolerance;
      return state;
    }
  }
  return method_.solve(unit_, correction, limits,
                       [&](double residual) { listener(residual * size); });
}

MonitorState Refinement::correct(const Limits& limits, const OnIteration& listener) {
  // Its rounding would act as a change of b.
  if (std::exchange(setup_.has_residual, false)) {
    compute_residual();
    has_gauged_residual_ = false;
  }
  const double size = norm(residual_);
  const double scaled_size = norm(residual_, profile_.matrix.row_scales);
  Vector<double> correction(residual_.layout());
  const MonitorState state = solve_for(correction, limits, listener);
  combine(correction, {size * correction});
  profile_.null_space.remove_from(correction);
  const double step = norm(correction) / size_of_x_;

  Vector<double> rest(residual_.layout());
  accurate_residual(profile_, residual_, correction, rest);
  profile_.keep_reachable(rest);
  const Error next = gauge(rest);
  const bool is_solved = state.reason == Reason::tolerance && std::isfinite(step);
  if (is_solved) {
    // The residual has drawn this correction, and rounding could draw one in proportion.
    const double share = std::min(1.0, unit_roundoff * setup_.terms / scaled_size);
    sensitivity_ = std::max(sensitivity_, share * step / std::max(1.0, step));
  }
  const bool gained = next.bound < 0.5 * now_.bound;
  if (!gained) {
    misses_ += is_solved ? 1 : 2;
    wandering_ = step;
  }
  // The correction that moves an island brings its own rounding, which the next one removes.
  if (!gained && !(is_solved && is_gaining() && std::isfinite(next.bound))) return state;
  change_.empty() ? void(change_ = std::move(correction)) : combine(change_, {change_, correction});
  if (step > 0.1) size_of_x_ = std::max(size_of_x_, norm(change_));
  residual_ = std::move(rest);
  now_ = next;
  has_gauged_residual_ = true;
  return state;
}

bool Refinement::probe_sensitivity(Limits limits) {
  const bool may_be_pinned = profile_.matrix.contrast() >= least_pinning_contrast;
  bool is_solved = true;
  // Leaves the response in `work_`, which may be v.
  const auto response_to_rounding = [&](const Vector<double>& v) {
    const double size_of_v = norm(v);
    imitate_rounding(profile_, v, residual_);
    profile_.keep_reachable(residual_);
    const double size = norm(residual_);
    if (size == 0) return 0.0;
    combine(residual_, {1 / size * residual_});
    // What is left of the residual could at worst gather on one island that the weakest coupling
    // holds, and must then move it by a negligible part of v.
    const double negligible = negligible_sensitivity * profile_.matrix.weakest_coupling *
                              size_of_v /
                              (unit_roundoff * size * static_cast<double>(v.layout()->total()));
    limits.reduction = may_be_pinned ? deepest_probe : std::clamp(negligible, deepest_probe, 0.1);
    is_solved = method_.solve(residual_, work_, limits, {}).reason == Reason::tolerance;
    profile_.null_space.remove_from(work_);
    return std::min(1.0, unit_roundoff * size * norm(work_) / size_of_v);
  };
  sensitivity_ = std::max(sensitivity_, response_to_rounding(x_));
  if (!may_be_pinned) return true;
  // Rounding alone may hold an island near zero, and x then hardly responds. But the island's
  // motion dominates the response of ones, and responds to its own rounding in full.
  const Vector<double>& is_unknown = profile_.problem.is_unknown;
  is_unknown.empty() ? fill(work_, 1) : combine(work_, {is_unknown});
  if (response_to_rounding(work_) < 1e-4) return is_solved;
  const double own = response_to_rounding(work_);
  if (own > 0.1) sensitivity_ = std::max(sensitivity_, own);
  return is_solved;
}

Refinement::Error Refinement::gauge(const Vector<double>& residual) {
  const MatrixProfile& matrix = profile_.matrix;
  const double size = norm(residual);
  if (size == 0) return {};
  if (setup_.is_preconditioned) {
    // A preconditioner in single precision has a narrow range.
    combine(scratch(unit_, residual.layout()), {1 / size * residual});
    method_.preconditioner().apply(unit_, work_);
  } else {
    apply_diagonal(matrix.row_scales, 1 / size, residual, work_);
  }
  const Totals<2> squares = total_over_rows(*work_.layout(), [&](int p) {
    return WeighByStiffness{work_[p],          matrix.row_scales[p],    matrix.holds[p],
                            size / size_of_x_, matrix.weakest_coupling, matrix.stiffest_row};
  });
  // A slow method shows that the preconditioner is far from the inverse. This is about the root of
  // the condition number that is left.
  const double shortfall = 1 + 2 * setup_.pace;
  return {shortfall * std::sqrt(squares[0]), shortfall * shortfall * std::sqrt(squares[1])};
}

}  // namespace yoke
