#pragma once

#include "yoke/core/report.hpp"
#include "yoke/core/settings.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

struct Solution {
  HostArray x;  // This rank's rows. Always finite: the best iterate, if the solve did not converge.
  Report report;
};

/// Solves and verifies a real or complex system. Not converging is reported, not thrown.
/// Collective. Throws InputError or ResourceError, the same on all ranks.
Solution solve(const Problem& problem, const Settings& settings, const RunOptions& options);

}  // namespace yoke
