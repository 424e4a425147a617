#pragma once

#include <vector>

#include "yoke/nonlinear/limits.hpp"
#include "yoke/nonlinear/line_search.hpp"

namespace yoke {

/// Equations F(x) = 0 with their iterate x, which they keep on whatever devices and ranks they
/// like.
class NonlinearSystem {
 public:
  virtual ~NonlinearSystem() = default;

  /// Of F at the iterate, in the units of the tolerance.
  virtual double residual_norm() = 0;
  /// Solves F'(x) d = -F(x) for the direction d, to the relative residual `forcing_term`. Returns
  /// whether d is of any use.
  virtual bool find_direction(double forcing_term) = 0;
  /// What the line search measures, at the iterate.
  virtual double merit() = 0;
  /// The same at the trial point x + length * d.
  virtual double try_step(double length) = 0;
  /// Makes the last trial point the iterate.
  virtual void accept_step() = 0;
};

struct NewtonSettings {
  NewtonLimits limits;
  LineSearch line_search;
  /// How exactly to find the direction, given the norm of the residual.
  double (*forcing_term)(double residual);
};

enum class NewtonStop { tolerance, max_steps, no_direction, no_descent, not_a_number };

struct NewtonResult {
  NewtonStop stop;
  double residual;
  std::vector<double> history;  // The residual after each step, even a last one that failed.
};

/// Newton's method with a line search and inexact linear solves: Dembo, Eisenstat and Steihaug,
/// "Inexact Newton methods". It leaves the system at the last iterate that it accepted.
NewtonResult solve_by_newton(NonlinearSystem& system, const NewtonSettings& settings);

}  // namespace yoke
