#pragma once

#include "yoke/solve/attempt.hpp"

namespace yoke {

/// All work from the plain arrays on the device to x there: studies the system, climbs the ladder
/// of solvers until one succeeds, and keeps that one for later solves.
class Contest {
 public:
  /// The first and the last must outlive it.
  Contest(const DeviceProblem& problem, SolverSettings wanted, const OnProgress& on_progress);

  void set_limits(const SolverSettings& wanted);
  /// The matrix has new values.
  void follow(Reuse reuse);
  /// Sets up the first solver that the matrix allows, unless one is kept.
  void set_up();
  /// Throws MethodError if there is none.
  Solver<double>& preconditioner();

  /// Fills in how it went in `report`, with all set-up since the last solve.
  Columns solve(const Task& given, Report& report);

 private:
  void rebuild();
  std::optional<Attempt> attempt_with_kept(const Task& task);
  [[nodiscard]] const Layout& rows() const { return *problem_.matrix.rows(); }

  const DeviceProblem& problem_;
  SolverSettings wanted_;
  const OnProgress& on_progress_;
  std::optional<Study> study_;
  std::optional<Contender> kept_;
  double setup_seconds_ = 0;
};

}  // namespace yoke
