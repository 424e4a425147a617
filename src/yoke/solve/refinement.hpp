#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/solve/residual.hpp"

namespace yoke {

/// Estimates the error of an x whose residual is small, and finds what to add to it, by iterative
/// refinement: Demmel and others, "Error bounds from extra-precise iterative refinement". Errors
/// are relative to x.
///
/// The preconditioned residual is close to the error if the preconditioner is close to the inverse.
/// But it may be blind to a stiff island that has not moved, and then falls short by up to the
/// island's contrast. So the residual must fall until even that much would do no harm. It can,
/// since it is that of x and its corrections added up exactly.
class Refinement {
 public:
  struct Setup {
    /// The iterations in which the method has divided its residual by e.
    double pace;
    /// `ResidualSize::terms` of x, in absolute units.
    double terms;
    bool is_preconditioned;
    /// Whether the method only repeats its factors, so that its first step is what was gauged.
    bool is_direct;
    /// Whether `residual` is that of x already, and far enough above its rounding to be gauged.
    bool has_residual;
  };

  /// `residual` and `work` are overwritten.
  Refinement(const SystemProfile& profile, Krylov<double>& method, const Vector<double>& b,
             const Vector<double>& x, Vector<double>& residual, Vector<double>& work, Setup setup);

  /// The error of x with the corrections so far.
  [[nodiscard]] double estimate() const;
  /// What it may be if the preconditioner is blind.
  [[nodiscard]] double bound() const { return now_.bound; }
  /// The reduction of the residual after which that is surely within `tolerance`. It is 1 or more
  /// if it is so already.
  [[nodiscard]] double needed_reduction(double tolerance) const;
  /// Adds a correction, unless it does not help. The listener gets the method's residual times the
  /// norm of the one that it started with.
  MonitorState correct(const Limits& limits, const OnIteration& listener);
  /// Whether another correction may help.
  [[nodiscard]] bool is_gaining() const { return misses_ < 2; }

  /// The sum of the corrections. Empty if there is none.
  [[nodiscard]] const Vector<double>& change() const { return change_; }
  /// The size of the last correction that did not help.
  [[nodiscard]] double wandering() const { return wandering_; }
  /// Solves for an imitation of the matrix's rounding. No correction may follow. Returns false if
  /// the method has not shown that every island is held.
  bool probe_sensitivity(Limits limits);
  /// How much that rounding may change x, as far as the probe and the corrections have shown.
  [[nodiscard]] double sensitivity() const { return sensitivity_; }

 private:
  struct Error {
    double estimate = 0;
    double bound = 0;
  };
  void compute_residual();
  MonitorState solve_for(Vector<double>& correction, const Limits& limits,
                         const OnIteration& listener);
  Error gauge(const Vector<double>& residual);

  const SystemProfile& profile_;
  Krylov<double>& method_;
  const Vector<double>& b_;
  const Vector<double>& x_;
  Vector<double>& residual_;
  Vector<double>& work_;
  Setup setup_;
  double size_of_x_;
  Vector<double> unit_;
  Vector<double> change_;
  Error now_;
  bool has_gauged_residual_ = true;  // Whether `work_` is from `residual_`, at a norm of one.
  int misses_ = 0;
  double wandering_ = 0;
  double sensitivity_ = 0;
};

}  // namespace yoke
