#pragma once

#include <vector>

#include "variant.hpp"
#include "workloads/workloads.hpp"

namespace yoke::bench {

/// What is done with each system.
struct Trial {
  std::vector<Variant> variants;
  RunOptions options;  // But for the device, which is each variant's.
  bool passes_whole = false;
  bool skips_baseline = false;
};

/// Collective: lets the variants take turns on the system, which the first rank has, and prints a
/// line for each run. One that lacks a resource drops out. Returns the worst exit code.
int run_trial(const Trial& trial, const Workload& workload, bool scaled, const Problem& whole);

}  // namespace yoke::bench
