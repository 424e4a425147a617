#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Totals take the largest only of numbers that are not negative, so the field is lifted.
struct Heights {
  const double* field;
  double lift;

  YOKE_KERNEL Totals<0, 2> operator()(Index i) const {
    return {{lift - field[i], lift + field[i]}};
  }
};

/// One more than the last row with each height.
struct FindHeights {
  Heights heights;
  Totals<0, 2> wanted;
  GlobalIndex first_row;

  YOKE_KERNEL Totals<0, 2> operator()(Index i) const {
    const Totals<0, 2> own = heights(i);
    const auto mark = static_cast<double>(first_row + i + 1);
    return {{own[0] == wanted[0] ? mark : 0, own[1] == wanted[1] ? mark : 0}};
  }
};

}  // namespace yoke
