#pragma once

#include <deque>
#include <optional>
#include <string>

#include "yoke/solve/device_problem.hpp"

namespace yoke {

inline constexpr int hasty_patience = 30;

/// A solver to try.
struct Rung {
  SolverSettings settings;
  /// Whether it is given up as soon as it is slow, since another may do better.
  bool hasty = false;
  int patience = hasty_patience;  // If so, the iterations in which its residual must halve.
};

/// The solvers that `auto` tries, each only if those before it failed. For a solver that the user
/// named in full, it is that one.
class Ladder {
 public:
  Ladder(const SolverSettings& wanted, const Study& study);

  std::optional<Rung> next(const std::vector<AttemptReport>& failures);
  /// What the matrix is, as a reason for the first choice. Empty if there was no choice.
  [[nodiscard]] std::string grounds() const;

 private:
  enum class Stage {
    hasty,
    stand_in,
    incomplete,
    cheap_direct,
    natural_order,
    patient,
    costly_direct,
    done
  };

  void add_iterative();
  void add_for_solid(const Geometry& geometry);
  void add_stand_in();
  void add_incomplete();
  void add_direct();
  void add_natural_order();
  void add_patient(const std::vector<AttemptReport>& failures);
  void add(Method method, const SolverSettings& preconditioner, bool hasty = true);
  [[nodiscard]] bool may_be_indefinite(const std::vector<AttemptReport>& failures) const;
  [[nodiscard]] bool reduces_precision() const;
  [[nodiscard]] int long_restart() const;
  [[nodiscard]] bool may_factor() const;
  [[nodiscard]] double bytes_to_factor() const;
  [[nodiscard]] bool starts_direct() const;
  [[nodiscard]] Method first_krylov_method() const;

  SolverSettings wanted_;
  const Study& study_;
  bool chooses_method_;
  bool chooses_preconditioner_;
  Stage stage_ = Stage::hasty;
  double direct_bytes_ = HUGE_VAL;  // Infinite if the factors do not fit.
  std::deque<Rung> rungs_;
};

}  // namespace yoke
