#pragma once

#include <optional>
#include <vector>

#include "yoke/stencil/runtime/problem.hpp"

namespace yoke::stencil {

enum class CycleShape { v, w, f, full };

struct LevelPlan {
  Counts cells;
  long long entries;              // That its matrix would have.
  std::vector<double> constants;  // `c` in the stencil.
};

/// How a problem is solved.
struct Plan {
  // These must be as the kernels were generated.
  std::vector<LevelPlan> levels;  // The finest first.
  Counts ghosts = {};
  Colouring colouring;
  int tables = 0;  // Coefficients that the kernels work out once and store.
  bool is_linear = true;
  bool is_single = true;
  bool is_singular = false;  // Constants solve the homogeneous problem.

  CycleShape cycle = CycleShape::v;
  bool is_jacobi = false;
  bool is_symmetric_sweep = false;  // Each sweep goes through the colours and back.
  double omega = 1;
  int pre = 2;
  int post = 2;
  double coarse_rtol = 1e-3;
  int coarse_iterations = 200;
  int small_level =
      -1;  // Unknowns up to which levels share one kernel. Negative: as suits the device.

  double rtol = 1e-8;
  double atol = 0;
  double reduction = 0;
  bool has_tolerance = false;  // Else the rounding limit counts as converged.
  int min_iterations = 1;
  int max_iterations = 10000;
  std::optional<int> iterations;  // Exactly so many, unchecked.
  bool has_fallback = false;      // Then slow cycles are not worth waiting for.
};

}  // namespace yoke::stencil
