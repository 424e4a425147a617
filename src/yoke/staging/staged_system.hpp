#pragma once

#include "yoke/staging/persistent_solver.hpp"
#include "yoke/staging/real_form.hpp"

namespace yoke {

/// A caller's system, real or complex, and its set-up from one solve to the next. Nothing beyond it
/// sees complex numbers: for complex vectors it solves the `RealForm`. So a real matrix may have
/// two set-ups, each made when it is first needed.
class StagedSystem {
 public:
  /// `system` must outlive it. A `resident` matrix is on its GPU already, and takes the place of
  /// the system's. `is_reused` says that the time to start a GPU does not count.
  StagedSystem(const HostSystem& system, Matrix<double> resident, Settings settings, RunOptions run,
               PersistentOptions options, bool is_reused);

  // These two do not communicate, and take effect in the next of the calls below.
  /// Takes the tolerances and iteration limits of `wanted`.
  void set_limits(const SolverSettings& wanted);
  /// The matrix has new values, in the same arrays.
  void note_new_values(Reuse reuse);

  // These are collective, and to be called within `Ranks::together`.
  /// For vectors like those of the last solve.
  void set_up();
  /// b, the guess and x are all real or all complex, and complex if the matrix or a mode is.
  /// x may be b or the guess. Not converging is reported, not thrown.
  Report solve(CallerArray b, std::optional<CallerArray> guess, CallerArray x);
  /// Throws MethodError if no preconditioner can be set up.
  void precondition(const CallerArray& b, const CallerArray& x);

 private:
  /// A solver, and the changes that it has yet to follow.
  struct SetUp {
    std::optional<PersistentSolver> solver;
    bool has_new_limits = false;
    std::optional<Reuse> new_values;
  };

  /// What holds on any rank.
  struct State {
    struct Needs {
      bool is_missing;
      bool has_new_limits;
      std::optional<Reuse> new_values;
    };
    bool has_complex_matrix;
    bool has_complex_modes;
    bool has_complex_vectors;
    Needs real;
    Needs complex;

    [[nodiscard]] bool has_complex_system() const {
      return has_complex_matrix || has_complex_modes;
    }
  };

  [[nodiscard]] State agree(bool has_complex_vectors) const;
  [[nodiscard]] State agree_on_vectors(const CallerArray& b) const;
  PersistentSolver& solver_for(bool is_complex, const State& state);
  [[nodiscard]] Hints resolve_hints();
  void stage_as_given();
  void stage_real_form(const State& state);
  void with_host_matrix(const std::function<void(const HostMatrix&)>& use) const;
  [[nodiscard]] CallerArray in_real_form(CallerArray array) const;

  const HostSystem& system_;
  Matrix<double> resident_;
  Settings settings_;
  RunOptions run_;
  PersistentOptions options_;
  bool is_reused_;
  std::optional<RealForm> real_form_;  // It must outlive `complex_`.
  SetUp real_;
  SetUp complex_;
  std::vector<std::string> warnings_;  // About the hints.
  bool was_complex_ = false;           // The last solve's vectors.
};

/// Whether the null space or the near null space is complex.
bool has_complex_modes(const Hints& hints);

}  // namespace yoke
