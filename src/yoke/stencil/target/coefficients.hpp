#pragma once

#include "yoke/stencil/target/arithmetic.hpp"
#include "yoke/stencil/target/points.hpp"

namespace yoke::stencil {

/// A level's data: its constants, and then a plane for each file and each tabulated coefficient.
template <class T>
struct Coefficients {
  Grid grid;
  const T* planes;
  T c[constant_count];

  STENCIL_KERNEL Coefficients(const Grid& level, const T* data)
      : grid(level), planes(data + room_for(constant_count)) {
    for (int n = 0; n < constant_count; ++n) c[n] = data[n];
  }

  [[nodiscard]] STENCIL_KERNEL T stored(int plane, Point p, int di = 0, int dj = 0,
                                        int dk = 0) const {
    return (planes + static_cast<long long>(plane) * grid.size)[index_of(grid, p, di, dj, dk)];
  }
};

}  // namespace yoke::stencil
