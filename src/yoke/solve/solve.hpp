#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "yoke/core/host_arrays.hpp"
#include "yoke/core/report.hpp"
#include "yoke/core/settings.hpp"
#include "yoke/parts/ranks.hpp"

namespace yoke {

/// A system in host memory and what the user knows about it. All values are finite.
/// With several ranks, each has the next consecutive rows, with global columns, or none. If one
/// has them all, Yoke partitions them.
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
  std::string device = "auto";  // Or cpu, gpu, gpu:N, debug or debug:N, joined by +.
  std::optional<int> threads;
  int repeat = 1;
  std::function<void(const Progress&)> on_progress;
  RanksPtr ranks = single_rank();
};

struct Solution {
  HostArray x;  // This rank's rows. Always finite: the best iterate, if the solve did not converge.
  Report report;
};

/// Solves and verifies a real or complex system. Not converging is reported, not thrown.
/// Collective. Throws InputError or ResourceError, the same on all ranks.
Solution solve(const Problem& problem, const Settings& settings, const RunOptions& options);

}  // namespace yoke
