#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Copies a few columns, spread over the row, of each of some rows that are spread over the matrix.
/// An empty row gives -1.
template <class Start>
struct SampleColumns {
  static constexpr int each = 8;

  Index rows;
  Index samples;
  const Start* starts;
  const Index* column_of;
  Index* sampled;

  YOKE_KERNEL void operator()(Index s) const {
    const GlobalIndex row = GlobalIndex{s} * rows / samples;
    const GlobalIndex length = starts[row + 1] - starts[row];
    for (int k = 0; k < each; ++k) {
      sampled[s * each + k] =
          length > 0 ? column_of[starts[row] + (2 * k + 1) * length / (2 * GlobalIndex{each})] : -1;
    }
  }
};

}  // namespace yoke
