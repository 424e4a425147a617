#pragma once

#include "yoke/stencil/runtime/plan.hpp"

namespace yoke::stencil {

/// The bytes of the large arrays that `solve` holds at its peak.
struct Footprint {
  double on_device = 0;
  double on_host = 0;  // Beside those, even if the device is the CPU.
};

Footprint footprint_of(const Problem& problem, const Plan& plan);

}  // namespace yoke::stencil
