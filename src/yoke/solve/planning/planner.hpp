#pragma once

#include <deque>
#include <optional>
#include <string>

#include "yoke/methods/krylov/forecast.hpp"
#include "yoke/solve/planning/iteration_cost.hpp"
#include "yoke/solve/planning/system_kind.hpp"
#include "yoke/solve/system_profile.hpp"

namespace yoke {

inline constexpr int usual_stall_window = 30;

/// A solver to try.
struct Candidate {
  SolverSettings settings;
  /// Whether it is given up as soon as it stalls, since another may do better.
  bool is_tentative = false;
  int stall_window = usual_stall_window;  // If so, as in `Limits`.
  /// What it usually takes on this kind of system, for eight digits.
  double expected_iterations = 0;
  /// If given, it is given up once it is forecast to need more, since the next would be faster.
  std::optional<int> worthwhile_iterations = {};
};

/// What the solver is for.
struct Demand {
  int columns = 1;
  /// It serves the user's own Krylov method, which may need it symmetric and definite.
  bool is_preconditioner = false;
};

/// Chooses the solvers of `auto`: the iterations that suit the kind of system, the likeliest first,
/// and a direct solve as soon as that is forecast to finish sooner. For a solver that the user
/// named in full, it gives that one. All members are collective.
class Planner {
 public:
  Planner(const SolverSettings& wanted, const SystemProfile& profile, Demand demand = {});

  std::optional<Candidate> next(const std::vector<AttemptReport>& failures);
  /// The review of a candidate's iterations. It refers to this object.
  Review review_of(const Candidate& candidate);
  /// Whether a review has ended the last candidate.
  [[nodiscard]] bool has_left() const { return has_left_; }

  /// What the matrix is, as a reason for the choice. Empty if there was no choice.
  std::string grounds();
  /// Once all candidates have failed: what the system is, and what would help.
  std::string diagnosis();

 private:
  /// Each adds some candidates, once all before them have failed.
  enum class Stage {
    by_kind,
    multigrid,
    indefinite,
    incomplete_factors,
    natural_order,
    no_stall_limit
  };

  void add_stage(Stage stage, const std::vector<AttemptReport>& failures);
  void add_by_kind();
  void add_field_split(std::string_view method, double expected_iterations);
  void add_multigrid();
  void add_for_solid(const Geometry& geometry);
  void add_surrogate();
  void add_incomplete();
  void add_natural_order();
  void add_without_stall_limit(const std::vector<AttemptReport>& failures);
  Candidate& add(std::string_view method, const SolverSettings& preconditioner,
                 double expected_iterations, int stall_window = usual_stall_window);
  [[nodiscard]] SolverSettings with_wanted_keys(std::string_view method,
                                                const SolverSettings& preconditioner) const;

  bool is_time_to_factor(bool is_first);
  void put_direct_first();
  [[nodiscard]] bool may_factor() const;
  [[nodiscard]] bool is_small() const;
  [[nodiscard]] double work_factor() const;

  SystemKind kind();
  [[nodiscard]] bool may_be_indefinite(const std::vector<AttemptReport>& failures) const;
  [[nodiscard]] bool reduces_precision() const;
  [[nodiscard]] int long_restart() const;
  [[nodiscard]] std::string_view first_krylov_method() const;

  SolverSettings wanted_;
  const SystemProfile& profile_;
  Demand demand_;
  bool chooses_method_;
  bool chooses_preconditioner_;
  std::optional<SystemKind> kind_;
  std::deque<Stage> stages_;
  std::deque<Candidate> candidates_;
  bool has_begun_ = false;
  bool has_tried_direct_ = false;
  bool has_tried_surrogate_ = false;
  bool has_left_ = false;
  bool has_left_for_direct_ = false;
};

}  // namespace yoke
