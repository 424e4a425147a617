#pragma once

#include <vector>

#include "yoke/krylov/monitor.hpp"
#include "yoke/solve/device_problem.hpp"

namespace yoke {

/// How the solve of one right-hand side ended. Residuals are relative to b.
struct Verdict {
  Status status = Status::not_converged;
  Reason reason = Reason::stagnation;
  int iterations = 0;
  std::vector<double> history;
  double initial_residual = 0;
  double residual = 0;
  std::optional<GlobalIndex> growing_row;  // The user's, where sweeps made the residual largest.
  Vector<double> x;
};

/// Applies the rules of convergence to one right-hand side. A method's word is never taken: it only
/// computes corrections, each from a residual recomputed with the system as given.
class Verifier {
 public:
  /// `guess` may be null.
  Verifier(const SolverSettings& settings, const Study& study, const Vector<double>& b,
           const Vector<double>* guess);

  [[nodiscard]] bool wants_correction() const { return goes_on_; }
  /// Those of the next correction.
  [[nodiscard]] Limits limits(int patience) const;
  /// What the method solves for, with a norm of one or zero. It may overwrite it.
  Vector<double>& unit_residual();
  /// Where it leaves its solution.
  Vector<double>& correction() { return scratch(candidate_, a_.scalar_rows()); }
  /// Notes one iteration, and returns the method's residual relative to b.
  double record(double residual) { return verdict_.history.emplace_back(residual * size_ / unit_); }
  [[nodiscard]] int recorded() const { return static_cast<int>(verdict_.history.size()); }
  /// Weighs the correction. If a batch made it, a failure may be another column's.
  void take_correction(const MonitorState& state, bool is_from_batch = false);

  Verdict conclude() &&;

 private:
  /// A true residual relative to b, and the part of it that rounding cannot explain.
  struct Size {
    double residual = 0;
    double excess = 0;
  };

  struct Measurement {
    Size plain;
    Size scaled;  // With each row divided by its largest entry.
    [[nodiscard]] bool is_finite() const { return std::isfinite(plain.residual + scaled.residual); }
    /// Within the tolerance where both rules hold.
    [[nodiscard]] double worst() const;
  };

  Measurement measure(const Vector<double>& x, bool drops_noise);
  [[nodiscard]] bool is_met(const Measurement& m) const {
    return m.is_finite() && m.worst() <= allowed_;
  }
  [[nodiscard]] bool is_rounding(const Measurement& m) const;
  [[nodiscard]] bool is_inconsistent() const { return unreachable_ > std::max(allowed_, 1e-12); }
  bool keep_reachable(Vector<double>& r) const;
  double unreachable_share();
  [[nodiscard]] double needed_reduction() const;
  bool consider_candidate();
  void locate_growth(const Measurement& next);
  [[nodiscard]] std::pair<Status, Reason> judge() const;

  const SolverSettings& settings_;
  const Study& study_;
  const Matrix<double>& a_;
  const Vector<double>& b_;
  int most_iterations_;
  int least_iterations_;
  Vector<double> r_{a_.scalar_rows()};
  Vector<double> candidate_;
  double unit_ = 0;
  double scaled_unit_ = 0;
  double size_ = 0;  // Of the residual that is being corrected.
  double allowed_ = 0;
  double unreachable_ = 0;
  Measurement now_;
  bool goes_on_ = false;
  std::optional<Reason> stop_;  // Why the last correction ended.
  bool is_unchecked_ = false;
  Verdict verdict_;
};

}  // namespace yoke
