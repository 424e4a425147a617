#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "yoke/core/host_arrays.hpp"
#include "yoke/core/report.hpp"
#include "yoke/core/settings.hpp"

namespace yoke {

/// A system in host memory and what the user knows about it. All values are finite.
struct Problem {
  HostMatrix matrix;
  HostArray rhs;                            // rows x k
  std::optional<HostArray> guess;           // rows x k
  std::optional<HostArray> coordinates;     // nodes x dimension, a node's unknowns adjacent
  std::optional<HostArray> near_nullspace;  // rows x modes
  std::optional<HostArray> nullspace;       // rows x modes; removed from b and x
  std::optional<int> block_size;
};

/// Where a running solve stands.
struct Progress {
  std::string_view solver;  // Such as "cg + amg".
  int iterations = 0;       // Zero while it is set up.
  double residual = 1;
};

struct RunOptions {
  std::string device = "auto";  // auto, cpu, gpu, gpu:N or debug
  std::optional<int> threads;
  int repeat = 1;
  std::function<void(const Progress&)> on_progress;
};

struct Solution {
  HostArray x;  // Always finite: the best iterate, if the solve did not converge.
  Report report;
};

/// Solves and verifies a real or complex system. Not converging is reported, not thrown.
/// Throws InputError or ResourceError.
Solution solve(const Problem& problem, const Settings& settings, const RunOptions& options);

}  // namespace yoke
