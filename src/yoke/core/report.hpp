#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/core/index.hpp"
#include "yoke/core/settings.hpp"

namespace yoke {

enum class Status { converged, not_converged, unchecked };

/// Why a solve stopped. The report spells each as it is written here.
enum class Reason {
  tolerance,         // The rules of convergence hold.
  rounding_limit,    // Converged if the tolerance was the default, else not.
  fixed_iterations,  // Unchecked.
  max_iterations,
  stagnation,
  divergence,
  breakdown,
  indefinite,
  inconsistent,
  inaccurate,  // The residual is small, but the error is not.
  setup_failed
};

/// What a solve took over from the set-up of an earlier one.
enum class Kept { nothing, ordering, coarse_levels, everything };

/// A figure for each kind of device; `debug` counts as `gpu`.
struct ByDevice {
  std::int64_t cpu = 0;
  std::int64_t gpu = 0;
};

/// What a rank sends to others. Each reduction is also counted as its messages.
struct Traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t reductions = 0;
};

/// The steps of a cycle on one level. The coarsest level's solver counts as the first.
enum class CycleStep { pre_smoothing, residual, restriction, prolongation, post_smoothing };
inline constexpr std::array<const char*, 5> operation_names{
    "pre_smoothing", "residual", "restriction", "prolongation", "post_smoothing"};
using OperationSeconds = std::array<double, operation_names.size()>;

struct LevelReport {
  GlobalIndex rows = 0;
  GlobalIndex entries = 0;
  ByDevice placement;
  int ranks = 1;  // That have some of its rows.
  double setup_seconds = 0;
  double solve_seconds = 0;
  std::optional<OperationSeconds> operation_seconds = {};  // They add up to `solve_seconds`.
};

/// A solver that `auto` tried and gave up.
struct AttemptReport {
  SolverSettings solver;
  Reason reason = Reason::stagnation;
  std::string message;
  int iterations = 0;
  double residual = 0;
  double seconds = 0;
};

struct Report {
  Status status = Status::not_converged;
  Reason reason = Reason::stagnation;
  std::string message;
  std::vector<std::string> warnings;
  std::string choice;  // One line: what `auto` chose and why. Empty if the user named the method.
  std::string device;  // As `--device` would name it.

  GlobalIndex rows = 0;
  GlobalIndex entries = 0;
  int ranks = 1;
  int threads = 1;

  int iterations = 0;
  std::vector<double> history;
  double initial_residual = 0;
  double residual = 0;
  std::optional<double> error_estimate;  // Relative to x, and apart from any null space.

  Settings settings;
  Kept kept = Kept::nothing;
  std::vector<AttemptReport> attempts;
  std::vector<LevelReport> levels;

  double read_seconds = 0;
  double upload_seconds = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
  ByDevice peak_bytes;
  Traffic traffic;  // Of the solve, and of the rank that sent most.
};

std::string_view name_of(Status status);
std::string_view name_of(Reason reason);
std::string_view name_of(Kept kept);

}  // namespace yoke
