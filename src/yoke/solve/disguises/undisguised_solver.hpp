#pragma once

#include <deque>

#include "yoke/solve/auto_solver.hpp"
#include "yoke/solve/disguises/rearrangement.hpp"

namespace yoke {

/// An `AutoSolver` for a user's matrix, whose order or signs may hide what kind it is. It undoes
/// such disguises, and solves the rearranged system. Its members are those of `AutoSolver`.
class UndisguisedSolver {
 public:
  UndisguisedSolver(const DeviceProblem& problem, SolverSettings wanted,
                    const OnProgress& on_progress);

  void set_limits(const SolverSettings& wanted);
  void follow(Reuse reuse);
  void set_up() { solver_->set_up(); }
  /// Applies the preconditioner to each column in place.
  void precondition(Columns& columns);
  Columns solve(const RightHandSides& given, Report& report);

 private:
  void undo_disguises();
  [[nodiscard]] const Layout& rows() const { return *problem_.matrix.scalar_rows(); }
  using Bring = Vector<double> (RearrangedProblem::*)(const Vector<double>&) const;
  [[nodiscard]] Columns bring(const Columns& given, Bring one_step) const;
  void take_back(Columns& columns) const;

  const DeviceProblem& problem_;
  SolverSettings wanted_;
  const OnProgress& on_progress_;
  std::deque<RearrangedProblem> steps_;  // Each rearranges the one before it.
  std::optional<AutoSolver> solver_;
  double setup_seconds_ = 0;  // That `solver_` does not know of.
};

}  // namespace yoke
