#pragma once

#include "yoke/core/report.hpp"

namespace yoke {

/// Warns if `slope`, the greatest change of displacement over a distance, is too large for a linear
/// theory.
void warn_of_large_motion(double slope, Report& report);

}  // namespace yoke
