#pragma once

#include <cmath>
#include <cstdint>

#include "grid.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke::bench {

/// Random factors between 1/2 and 2 for a material's coefficient. A seed of zero gives ones.
struct Variation {
  std::uint32_t seed = 0;
  GridPoint patch{1, 1, 1};  // The cells that share a factor.

  [[nodiscard]] double factor_of(const GridPoint& cell) const {
    if (seed == 0) return 1;
    std::uint32_t bits = seed;
    for (int axis = 0; axis < 3; ++axis) bits = hash_of(bits) + cell[axis] / patch[axis];
    return std::exp2(noise_of(bits));
  }
};

}  // namespace yoke::bench
