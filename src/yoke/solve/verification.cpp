#include "yoke/solve/verification.hpp"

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

/// A true residual relative to b, and the part of it that rounding cannot explain.
struct Size {
  double residual = 0;
  double excess = 0;
};

struct Measurement {
  Size plain;
  Size scaled;  // With each row divided by its largest entry.
  [[nodiscard]] bool is_finite() const { return std::isfinite(plain.residual + scaled.residual); }
};

class Verifier {
 public:
  Verifier(const SolverSettings& settings, const Study& study, std::size_t column)
      : settings_(settings), study_(study), a_(study.problem.matrix), b_(study.rhs(column)) {
    Vector<double>& x = verdict_.x = Vector<double>(a_.rows());
    unit_ = norm(b_);
    const bool chases_zero = settings.iterations || settings.atol || settings.reduction;
    const bool has_guess = !study.problem.guess.empty() && (unit_ > 0 || chases_zero);
    has_guess ? combine(x, {study.problem.guess[column]}) : fill(x, 0);
    if (has_guess) study.null_space.remove_from(x);

    const double rtol = unit_ > 0 ? settings.rtol.value_or(default_rtol) : 0;
    // If b is zero, the first residual stands in for it.
    if (unit_ == 0) make_operator(a_)->residual(b_, x, r_);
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
  }

  Verdict run(Krylov<double>* method, const Effort& effort) && {
    if (now_.plain.residual == 0) return finish(Status::converged, Reason::tolerance);
    if (method == nullptr) return finish(Status::not_converged, Reason::setup_failed);
    if (settings_.iterations) return run_unchecked(*method, effort);

    const int most = settings_.max_iterations.value_or(default_max_iterations);
    const int least = std::min(settings_.min_iterations.value_or(1), most);
    unreachable_ = unreachable_share();
    Reason stop = Reason::tolerance;
    for (bool goes_on = !is_met(now_) || least > 0; goes_on;) {
      // Noise is not worth a long wait.
      const int patience = is_rounding(now_) ? std::min(effort.patience, 20) : effort.patience;
      stop = correct(*method, effort,
                     {.reduction = needed_reduction(),
                      .min_iterations = least - verdict_.iterations,
                      .max_iterations = most - verdict_.iterations,
                      .patience = patience});
      const bool gained = consider_candidate();
      goes_on = gained && (!is_met(now_) || verdict_.iterations < least) &&
                (stop == Reason::tolerance || stop == Reason::breakdown) && !is_least_squares();
      if (goes_on && verdict_.iterations >= most) stop = Reason::max_iterations, goes_on = false;
    }
    return judge(stop == Reason::tolerance ? Reason::stagnation : stop);
  }

 private:
  Measurement measure(const Vector<double>& x, bool drops_noise) {
    a_.columns()->update(x);
    const Totals<4> squares = total_over_rows(
        *a_.rows(),
        [&](int p) {
          return MeasureResidual{
              a_[p],       b_[p], x[p], study_.analysis.row_scales[p], 1 / unit_, 1 / scaled_unit_,
              drops_noise, r_[p]};
        },
        a_.lanes());
    return {{std::sqrt(squares[0]), std::sqrt(squares[1])},
            {std::sqrt(squares[2]), std::sqrt(squares[3])}};
  }

  /// Within the tolerance where both rules hold.
  [[nodiscard]] static double worst_of(const Measurement& m) {
    return std::max(m.plain.residual, m.scaled.residual / scaled_slack);
  }
  [[nodiscard]] bool is_met(const Measurement& m) const {
    return m.is_finite() && worst_of(m) <= allowed_;
  }
  /// Whether both rules would hold but for rounding.
  [[nodiscard]] bool is_rounding(const Measurement& m) const {
    return m.is_finite() && std::max(m.plain.excess, m.scaled.excess / scaled_slack) <=
                                std::max(allowed_, rounding_share);
  }
  [[nodiscard]] bool is_inconsistent() const { return unreachable_ > std::max(allowed_, 1e-12); }
  [[nodiscard]] bool is_least_squares() const {
    return is_inconsistent() && verdict_.iterations > 0;
  }

  /// Takes out what no x can match: empty rows, and the null space of a symmetric matrix.
  /// Returns false if none of that is known.
  bool keep_reachable(Vector<double>& r) const {
    const Analysis& matrix = study_.analysis;
    if (matrix.zero_diagonals > 0) {
      for_each_row(*a_.rows(), [&](int p) { return ClearEmptyRows{matrix.row_scales[p], r[p]}; });
    }
    if (matrix.symmetric) study_.null_space.remove_from(r);
    return matrix.zero_diagonals > 0 || (matrix.symmetric && !study_.null_space.empty());
  }

  double unreachable_share() {
    combine(scratch(candidate_, a_.rows()), {b_});
    if (!keep_reachable(candidate_)) return 0;
    combine(candidate_, {b_, -1 * candidate_});
    return norm(candidate_) / unit_;
  }

  [[nodiscard]] double needed_reduction() const {
    if (is_met(now_)) return 1;
    // Once only the scaled rule fails, rows differ widely, and they get the full tolerance too.
    const double residual =
        now_.plain.residual <= allowed_ ? now_.scaled.residual : now_.plain.residual;
    const double needed = 0.98 * allowed_ / residual;
    if (verdict_.iterations == 0) return std::max(needed, deepest_correction);
    return std::clamp(needed, is_rounding(now_) ? 1e-2 : deepest_correction, 0.1);
  }

  /// Leaves x plus a correction as the candidate, and returns why the method stopped.
  Reason correct(Krylov<double>& method, const Effort& effort, const Limits& limits) {
    // What rounding leaves in huge rows would hide the small ones from the method.
    if (now_.plain.residual <= allowed_ && !is_met(now_) && !is_rounding(now_))
      measure(verdict_.x, true);
    keep_reachable(r_);
    const double size = norm(r_);
    combine(r_, {(size > 0 ? 1 / size : 0) * r_});
    const auto listener = [&](double residual) {
      verdict_.history.push_back(residual * size / unit_);
      if (effort.on_iteration)
        effort.on_iteration(verdict_.history.size(), verdict_.history.back());
    };
    const MonitorState state = method.solve(r_, scratch(candidate_, a_.rows()), limits, listener);
    verdict_.iterations += state.iterations;
    combine(candidate_, {verdict_.x, size * candidate_});
    study_.null_space.remove_from(candidate_);
    return state.reason;
  }

  /// Keeps the candidate if it is better, and returns whether it is clearly so.
  bool consider_candidate() {
    const Measurement next = measure(candidate_, false);
    if (!next.is_finite()) return false;
    const bool gained =
        worst_of(next) < 0.5 * worst_of(now_) ||
        (next.plain.residual < 0.5 * now_.plain.residual && worst_of(next) < 2 * worst_of(now_));
    // At the rounding limit the norm wanders, so an iterate that has reached it may be a bit worse.
    const bool settles =
        is_rounding(next) && !is_rounding(now_) && worst_of(next) < 2 * worst_of(now_);
    if (gained || settles || is_met(next) || worst_of(next) < worst_of(now_)) {
      std::swap(verdict_.x, candidate_);
      now_ = next;
    }
    return gained && now_.plain.residual > 0;
  }

  Verdict run_unchecked(Krylov<double>& method, const Effort& effort) {
    const Reason stop = correct(method, effort, {.max_iterations = *settings_.iterations});
    const Measurement next = measure(candidate_, false);
    if (!next.is_finite()) return finish(Status::not_converged, Reason::divergence);
    std::swap(verdict_.x, candidate_);
    now_ = next;
    return finish(Status::unchecked, stop == Reason::tolerance || stop == Reason::max_iterations
                                         ? Reason::fixed_iterations
                                         : stop);
  }

  Verdict judge(Reason failure) {
    if (is_met(now_)) return finish(Status::converged, Reason::tolerance);
    if (is_inconsistent()) return finish(Status::not_converged, Reason::inconsistent);
    if (!is_rounding(now_) || failure == Reason::max_iterations) {
      return finish(Status::not_converged, failure);
    }
    if (now_.plain.residual <= allowed_) return finish(Status::converged, Reason::tolerance);
    // If rounding alone is this large, x is huge, as it gets when b is outside the range of A.
    if (now_.plain.residual >= worst_rounding_limit) {
      return finish(Status::not_converged, Reason::inconsistent);
    }
    return finish(settings_.has_tolerance() ? Status::not_converged : Status::converged,
                  Reason::rounding_limit);
  }

  Verdict finish(Status status, Reason reason) {
    verdict_.status = status;
    verdict_.reason = reason;
    verdict_.residual = now_.plain.residual;
    return std::move(verdict_);
  }

  const SolverSettings& settings_;
  const Study& study_;
  const Matrix<double>& a_;
  const Vector<double>& b_;
  Vector<double> r_{a_.rows()};
  Vector<double> candidate_;
  double unit_ = 0;
  double scaled_unit_ = 0;
  double allowed_ = 0;
  double unreachable_ = 0;
  Measurement now_;
  Verdict verdict_;
};

}  // namespace

Verdict solve_and_verify(Krylov<double>* method, const SolverSettings& settings, const Study& study,
                         std::size_t column, const Effort& effort) {
  return Verifier(settings, study, column).run(method, effort);
}

}  // namespace yoke
