#pragma once

#include <cfloat>
#include <cmath>

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Compressed rows of square blocks, on the host or on a device.
template <class Start>
struct ComparedRows {
  const Start* starts;
  const Index* column_of;
  const double* values;
};

/// Counts the rows in which a matrix differs from its transpose by more than the rounding of its
/// assembly. An entry that is a sum of terms which cancel is rounded like the diagonal.
template <class Start>
struct CountUnlikeRows {
  ComparedRows<Start> own;
  ComparedRows<Start> mirror;
  int size;
  Index first_row;

  YOKE_KERNEL Totals<1> operator()(Index row) const {
    const Start begin = own.starts[row];
    const Start end = own.starts[row + 1];
    if (mirror.starts[row] != begin || mirror.starts[row + 1] != end) return {{1}};
    GlobalIndex diagonal = -1;
    for (Start k = begin; k < end; ++k) {
      if (own.column_of[k] != mirror.column_of[k]) return {{1}};
      if (own.column_of[k] == first_row + row) diagonal = k;
    }
    for (int i = 0; i < size; ++i) {
      const double pivot = diagonal < 0 ? 0 : own.values[(diagonal * size + i) * size + i];
      for (GlobalIndex k = begin; k < end; ++k) {
        for (GlobalIndex at = (k * size + i) * size; at < (k * size + i + 1) * size; ++at) {
          const double rounding = 2 * DBL_EPSILON * (std::fabs(own.values[at]) + std::fabs(pivot));
          if (std::fabs(own.values[at] - mirror.values[at]) > rounding) return {{1}};
        }
      }
    }
    return {{0}};
  }
};

}  // namespace yoke
