#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

/// weights = 1 / the diagonal, or 1 / the row's absolute sum. An empty row gets zero.
/// Returns how many other rows have a diagonal that is zero, and how many a positive one.
template <class T>
struct InvertRows {
  MatrixView<T> a;
  bool absolute_sum;
  T* weights;

  YOKE_KERNEL Totals<2> operator()(Index i, Lanes lanes) const {
    const auto [diagonal, sum] = sizes_of_row(a, i, lanes);
    if (!lanes.first()) return {};
    const T size = absolute_sum ? sum : diagonal;
    weights[i] = size != 0 ? 1 / size : 0;
    return {{diagonal == 0 && sum != 0 ? 1.0 : 0.0, diagonal > 0 ? 1.0 : 0.0}};
  }
};

}  // namespace yoke
