#pragma once

#include <vector>

#include "yoke/solve/refinement.hpp"

namespace yoke {

/// How the solve of one right-hand side ended. Residuals are relative to b.
struct Verdict {
  Status status = Status::not_converged;
  Reason reason = Reason::stagnation;
  int iterations = 0;
  std::vector<double> history;
  double initial_residual = 0;
  double residual = 0;
  std::optional<double> error_estimate;
  /// How much rounding the matrix's entries may change x, as far as the solve has shown.
  double sensitivity = 0;
  bool is_lost_in_rounding = false;  // Whether that may leave it no correct digit.
  bool has_large_error = false;      // For the tolerance that the user gave, which x meets.
  bool is_inconsistent = false;
  bool hints_at_null_space = false;        // At one that is not known yet.
  std::optional<GlobalIndex> growing_row;  // The user's, where sweeps made the residual largest.
  Vector<double> x;
};

struct IterationControl {
  int stall_window;  // As in `Limits`.
  /// Gets the iterations so far and the relative residual.
  std::function<void(int, double)> on_iteration;
  Review review = {};
};

/// Applies the rules of convergence to one right-hand side. A method's word is never taken: it only
/// computes corrections, each from a residual recomputed with the system as given.
class Verifier {
 public:
  /// `guess` may be null.
  Verifier(const SolverSettings& settings, const SystemProfile& profile, const Vector<double>& b,
           const Vector<double>* guess);

  [[nodiscard]] bool wants_correction() const { return goes_on_; }
  /// When the method is to stop its next correction.
  [[nodiscard]] Limits limits(int stall_window) const;
  /// What the method solves for, with a norm of one or zero. It may overwrite it.
  Vector<double>& unit_residual();
  /// Where it leaves its solution.
  Vector<double>& correction() { return scratch(candidate_, rows_); }
  /// Notes one iteration, and returns the method's residual relative to b.
  double record(double residual) {
    return verdict_.history.emplace_back(residual * size_ / units_.plain);
  }
  [[nodiscard]] int recorded() const { return static_cast<int>(verdict_.history.size()); }
  /// Weighs the correction. If a batch made it, a failure may be another column's.
  void take_correction(const MonitorState& state, bool is_from_batch = false);

  /// After the last correction: estimates the error, and goes on while the rules want it smaller.
  void check_error(Krylov<double>& method, const IterationControl& control);

  Verdict conclude() &&;

 private:
  ResidualSize measure(const Vector<double>& x, bool drops_noise);
  [[nodiscard]] bool is_met(const ResidualSize& m) const;
  [[nodiscard]] bool is_rounding(const ResidualSize& m) const;
  void set_aside_unreachable();
  [[nodiscard]] double needed_reduction() const;
  bool consider_candidate();
  void locate_growth(const ResidualSize& next);
  [[nodiscard]] bool has_error_to_check() const;
  [[nodiscard]] bool may_hide_null_vector() const;
  [[nodiscard]] std::pair<Status, Reason> judge() const;

  const SolverSettings& settings_;
  const SystemProfile& profile_;
  const LayoutPtr& rows_;
  const Vector<double>* b_;  // The user's, or `reachable_b_` if that is inconsistent.
  Vector<double> reachable_b_;
  int most_iterations_;
  int least_iterations_;
  Vector<double> r_{rows_};
  bool has_residual_of_x_ = false;  // In `r_`.
  Vector<double> candidate_;
  ResidualUnits units_{0, 0};
  bool is_b_zero_ = false;
  double size_ = 0;  // Of the residual that is being corrected.
  double allowed_ = 0;
  double unreachable_ = 0;
  ResidualSize now_;
  bool goes_on_ = false;
  bool goes_deep_ = false;      // Whether corrections aim as low as a method can.
  std::optional<Reason> stop_;  // Why the last correction ended.
  bool is_unchecked_ = false;
  bool is_accurate_ = true;
  Verdict verdict_;
};

}  // namespace yoke
