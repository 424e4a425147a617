#pragma once

#include "yoke/physics/case/discretisation.hpp"
#include "yoke/physics/diffusion/bounds.hpp"
#include "yoke/physics/diffusion/levels.hpp"
#include "yoke/solve/auto_solver.hpp"

namespace yoke {

/// Solves a steady case, or one implicit stage of a time step after another, and keeps the stage's
/// report. All of it is collective.
class DiffusionSolver {
 public:
  /// All must outlive it.
  DiffusionSolver(const Case& given, const DiffusionModel& model, const Stage& stage,
                  const OnProgress& on_progress);

  /// Finds the field with du/dt = rate * (u - past), or with a rate of zero and no past the steady
  /// one. Returns whether it converged.
  [[nodiscard]] bool solve(double time, double rate, const Vector<double>& past);
  /// The same for a past that is within the bounds, which the field then has no cause to leave. If
  /// it does, the system is lumped and solved again.
  [[nodiscard]] bool solve_within_bounds(double time, double rate, const Vector<double>& past);
  /// What the last stage would leave of a disturbance of its past. It is empty if that solve fails.
  [[nodiscard]] Vector<double> damped(const Vector<double>& disturbance);

  /// After the last solve: frees the solver's memory, and adds the case's warnings to the report.
  void finish();
  /// Delivers the system that was solved last, for the field itself.
  void add_last_system() const;
  /// The field within its bounds. Nothing may be solved or delivered after this.
  [[nodiscard]] Vector<double> take_field();

  [[nodiscard]] const DiffusionSystem& system() const { return system_; }
  [[nodiscard]] const Vector<double>& field() const { return field_; }
  [[nodiscard]] const Vector<double>& past() const { return past_; }
  [[nodiscard]] FieldBounds& bounds() { return bounds_; }
  /// Of the field over its bounds.
  [[nodiscard]] double excess() const { return excess_; }

 private:
  void follow(DiffusionSystem::Change change);
  void prepare_guess(Vector<double>& b);
  /// Only a `main` solve, or one that fails, becomes the report. The seconds of all add up.
  Vector<double> solve_for(const Columns& rhs, const Columns& guess, bool is_main);
  [[nodiscard]] bool is_bounded() const;

  const Case& given_;
  const DiffusionModel& model_;
  const Stage& stage_;
  const OnProgress& on_progress_;
  Stopwatch watch_;
  DiffusionSystem system_;
  Levels levels_;
  FieldBounds bounds_;
  DeviceProblem problem_;
  std::optional<AutoSolver> linear_solver_;
  bool has_failed_ = false;
  double excess_ = 0;
  Columns rhs_;
  Columns solution_;  // Of the matrix as it stands, which the next solve starts from.
  Vector<double> past_;
  Vector<double> field_;
};

}  // namespace yoke
