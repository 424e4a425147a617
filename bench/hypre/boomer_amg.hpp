#pragma once

#include <string_view>
#include <vector>

#include "hypre_system.hpp"
#include "yoke/core/report.hpp"

namespace yoke::bench {

inline constexpr double hypre_tolerance = 1e-8;

/// With hypre's own numbers.
enum class Coarsening { pmis = 8, hmis = 10 };

struct BoomerAmgChoice {
  bool symmetric = true;  // CG if so, else BiCGStab.
  Coarsening coarsening = Coarsening::hmis;
  double strength = 0.25;
  int aggressive_levels = 0;
};

/// The coarsening and the threshold that were measured to be fastest on a workload.
BoomerAmgChoice tuned_choice(std::string_view workload);

struct BoomerAmgRun {
  int iterations = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
  std::vector<LevelReport> levels;
};

/// Sets up from scratch and solves from x = 0. Collective; the times are the slowest rank's.
BoomerAmgRun solve_with_boomer_amg(HypreSystem& system, const BoomerAmgChoice& choice);

}  // namespace yoke::bench
