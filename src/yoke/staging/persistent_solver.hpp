#pragma once

#include "yoke/solve/disguises/undisguised_solver.hpp"
#include "yoke/staging/function_operator.hpp"

namespace yoke {

struct PersistentOptions {
  OnProgress on_progress = {};
  int repeat = 1;  // Each solve sets up and solves this often, and reports the last time.
  bool may_be_updated = false;  // Whether the set-up keeps what only new values need.
  UserFunction function = {};   // If given, this is the system.
  bool has_matrix = true;       // Else the staged matrix is the identity.
  UserFunction preconditioner = {};
  /// If the system is a `RealForm`, that form's.
  std::optional<int> node_rows = {};
  bool has_twin_parts = false;  // Whether it is the form of a real system.
};

/// A real system that stays on its devices, with its solver, from one solve to the next.
/// All of it is collective, and throws the same errors on all ranks.
class PersistentSolver {
 public:
  PersistentSolver(std::unique_ptr<Staging> staging, SolverSettings wanted,
                   PersistentOptions options);

  /// Takes the tolerances and iteration limits of `wanted`.
  void set_limits(const SolverSettings& wanted);
  /// The caller's matrix has new values.
  void follow(Reuse reuse);
  void set_up();

  /// x may be b or the guess. Not converging is reported, not thrown.
  Report solve(CallerArray b, std::optional<CallerArray> guess, CallerArray x);
  /// Throws MethodError if no preconditioner can be set up.
  void precondition(CallerArray b, CallerArray x);

 private:
  /// Runs `work` with the system on the devices, as often as it takes to fit their memory.
  void on_devices(const std::function<void()>& work);
  void agree_on_shapes(CallerArray& b, std::optional<CallerArray>& guess, CallerArray& x) const;
  /// The error for values that are not finite. Thrown in `on_devices`, it would cost the set-up.
  [[nodiscard]] std::exception_ptr fault_in(const Columns& columns, const CallerArray& source,
                                            std::string_view name) const;
  UndisguisedSolver& solver();
  [[nodiscard]] const LayoutPtr& rows() const { return problem_->matrix.scalar_rows(); }

  std::unique_ptr<Staging> staging_;
  SolverSettings wanted_;
  PersistentOptions options_;
  std::optional<DeviceProblem> problem_;
  std::optional<UndisguisedSolver> solver_;
  double upload_seconds_ = 0;  // Not yet reported.
};

}  // namespace yoke
