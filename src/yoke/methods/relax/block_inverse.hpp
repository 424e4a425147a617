#pragma once

#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {

/// The size of a square block: `Fixed`, which lets the compiler unroll, or if that is zero, `any`.
template <int Fixed>
struct BlockSize {
  int any = Fixed;
  YOKE_KERNEL operator int() const { return Fixed > 0 ? Fixed : any; }
};

/// Calls work(BlockSize).
template <int Fixed = largest_block, class Work>
void with_block_size(int size, const Work& work) {
  if (Fixed == 0 || size == Fixed) return work(BlockSize<Fixed>{size});
  if constexpr (Fixed > 0) with_block_size<Fixed - 1>(size, work);
}

/// Gauss-Jordan elimination of a block stored by rows, which it destroys. Rows are scaled before
/// they compete as pivots, since a flow's equations differ in their units. Every index is known to
/// the compiler, so small blocks stay in registers. False if it is singular to working precision.
template <int Fixed, class Block, class Inverse>
YOKE_KERNEL bool invert_block(BlockSize<Fixed> size, Block a, Inverse inverse) {
  const int n = size;
  YOKE_UNROLL
  for (int r = 0; r < n; ++r) {
    double largest = 1e-300;
    YOKE_UNROLL
    for (int c = 0; c < n; ++c) largest = larger(largest, std::fabs(a[r * n + c]));
    const double scale = 1 / largest;
    YOKE_UNROLL
    for (int c = 0; c < n; ++c) a[r * n + c] *= scale, inverse[r * n + c] = r == c ? scale : 0;
  }
  bool regular = true;
  YOKE_UNROLL
  for (int p = 0; p < n; ++p) {
    YOKE_UNROLL
    for (int r = p + 1; r < n; ++r) {
      if (std::fabs(a[r * n + p]) <= std::fabs(a[p * n + p])) continue;
      YOKE_UNROLL
      for (int c = 0; c < n; ++c) {
        swap_values(a[r * n + c], a[p * n + c]);
        swap_values(inverse[r * n + c], inverse[p * n + c]);
      }
    }
    // The rows above tell the column's size, beside which a pivot may be mere rounding.
    double above = 0;
    YOKE_UNROLL
    for (int r = 0; r < p; ++r) above = larger(above, std::fabs(a[r * n + p]));
    regular = regular && std::fabs(a[p * n + p]) > 1e-15 * n * smaller(above, 1.0);
    const double scale = 1 / a[p * n + p];
    YOKE_UNROLL
    for (int c = 0; c < n; ++c) a[p * n + c] *= scale, inverse[p * n + c] *= scale;
    YOKE_UNROLL
    for (int r = 0; r < n; ++r) {
      if (r == p) continue;
      const double factor = a[r * n + p];
      YOKE_UNROLL
      for (int c = 0; c < n; ++c) {
        a[r * n + c] -= factor * a[p * n + c];
        inverse[r * n + c] -= factor * inverse[p * n + c];
      }
    }
  }
  return regular;
}

}  // namespace yoke
