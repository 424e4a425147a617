#pragma once

#include <algorithm>
#include <array>

#include "yoke/core/index.hpp"

namespace yoke::bench {

using GridPoint = std::array<Index, 3>;

/// A box of points, numbered with the last axis running fastest.
struct Grid {
  GridPoint shape;

  [[nodiscard]] Index points() const { return shape[0] * shape[1] * shape[2]; }
  [[nodiscard]] Index stride(int axis) const {
    return (axis < 1 ? shape[1] : 1) * (axis < 2 ? shape[2] : 1);
  }
  [[nodiscard]] Index number_of(const GridPoint& point) const {
    return (point[0] * shape[1] + point[1]) * shape[2] + point[2];
  }
  [[nodiscard]] GridPoint point_of(Index number) const {
    return {number / stride(0), number / stride(1) % shape[1], number % shape[2]};
  }

  /// Calls `visit(offset, number)` for the point and the up to 26 around it, by ascending number.
  template <class Visit>
  void for_each_around(const GridPoint& point, const Visit& visit) const {
    const auto first = [&](int axis) { return std::max(point[axis] - 1, 0); };
    const auto last = [&](int axis) { return std::min(point[axis] + 1, shape[axis] - 1); };
    for (Index i = first(0); i <= last(0); ++i) {
      for (Index j = first(1); j <= last(1); ++j) {
        for (Index k = first(2); k <= last(2); ++k) {
          visit(GridPoint{i - point[0], j - point[1], k - point[2]}, number_of({i, j, k}));
        }
      }
    }
  }
};

}  // namespace yoke::bench
