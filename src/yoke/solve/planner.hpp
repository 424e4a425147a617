#pragma once

#include <deque>
#include <optional>
#include <string>

#include "yoke/solve/system_profile.hpp"

namespace yoke {

inline constexpr int usual_stall_window = 30;

/// A solver to try.
struct Candidate {
  SolverSettings settings;
  /// Whether it is given up as soon as it is slow, since another may do better.
  bool is_tentative = false;
  int stall_window = usual_stall_window;  // If so, the iterations in which its residual must halve.
};

/// The solvers that `auto` tries, each only if those before it failed. For a solver that the user
/// named in full, it is that one.
class Planner {
 public:
  Planner(const SolverSettings& wanted, const SystemProfile& profile);

  std::optional<Candidate> next(const std::vector<AttemptReport>& failures);
  /// What the matrix is, as a reason for the first choice. Empty if there was no choice.
  [[nodiscard]] std::string grounds() const;

 private:
  /// Each adds some candidates, once all before them have failed.
  enum class Stage {
    iterative,
    indefinite,
    incomplete_factors,
    cheap_direct,
    natural_order,
    no_stall_limit,
    costly_direct
  };

  void add_stage(Stage stage, const std::vector<AttemptReport>& failures);
  void add_iterative();
  void add_for_solid(const Geometry& geometry);
  void add_surrogate();
  void add_incomplete();
  void add_direct();
  void add_natural_order();
  void add_without_stall_limit(const std::vector<AttemptReport>& failures);
  void add(std::string_view method, const SolverSettings& preconditioner, bool is_tentative = true);
  [[nodiscard]] bool may_be_indefinite(const std::vector<AttemptReport>& failures) const;
  [[nodiscard]] bool reduces_precision() const;
  [[nodiscard]] int long_restart() const;
  [[nodiscard]] bool may_factor() const;
  [[nodiscard]] double bytes_to_factor() const;
  [[nodiscard]] bool starts_direct() const;
  [[nodiscard]] std::string_view first_krylov_method() const;

  SolverSettings wanted_;
  const SystemProfile& profile_;
  bool chooses_method_;
  bool chooses_preconditioner_;
  std::deque<Stage> stages_;
  double direct_bytes_ = HUGE_VAL;  // Infinite if the factors do not fit.
  std::deque<Candidate> candidates_;
};

}  // namespace yoke
