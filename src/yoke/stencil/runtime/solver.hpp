#pragma once

#include <functional>
#include <string>
#include <vector>

#include "yoke/stencil/runtime/machine.hpp"
#include "yoke/stencil/runtime/plan.hpp"

namespace yoke::stencil {

enum class Stop {
  tolerance,
  rounding_limit,
  fixed_iterations,
  max_iterations,
  stagnation,
  divergence
};

struct Result {
  Values field;  // At all corners. It is the best iterate, and finite.
  Stop stop = Stop::stagnation;
  bool has_failed = true;
  std::string message;
  std::vector<double> history;  // The true relative residual after each cycle.
  double initial_residual = 0;
  double residual = 0;

  double assembly_seconds = 0;
  double upload_seconds = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
  double download_seconds = 0;
  std::size_t device_bytes = 0;
};

using OnCycle = std::function<void(int cycles, double residual)>;

/// Cycles until the residual, recomputed in double, meets the tolerance or stops falling.
/// Throws BadProblem.
Result solve(const Problem& problem, const Plan& plan, Machine& machine,
             const OnCycle& on_cycle = {});

struct KernelSeconds {
  double sweep;  // Of the smoother, through all colours.
  double norm;   // Of the residual, until the host has it.
};

/// The best of several tries on the finest level.
KernelSeconds time_kernels(const Problem& problem, const Plan& plan, Machine& machine);

}  // namespace yoke::stencil
