#pragma once

namespace yoke {

/// When Newton's method stops.
struct NewtonLimits {
  double tolerance = 1e-8;  // For `NonlinearSystem::residual_norm`.
  int min_steps = 0;
  int max_steps = 50;
};

}  // namespace yoke
