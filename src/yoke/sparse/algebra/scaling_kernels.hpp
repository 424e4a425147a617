#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Null stands for factors of one.
template <class Out, class In>
struct ScaleEntries {
  MatrixView<In> a;
  const double* left;
  const double* right;
  Out* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const double own = left != nullptr ? left[i] : 1;
    const Index end = a.starts[i + 1];
    for (Index k = a.starts[i] + lanes.index; k < end; k += lanes.count) {
      const double other = right != nullptr ? load(right + load(a.column_of + k)) : 1;
      // In this order, a symmetric matrix stays so to the bit.
      values[k] = static_cast<Out>(load(a.values + k) * (own * other));
    }
  }
};

/// Each lane takes one row of a block. `Rows` and `Columns` are zero, or the sizes of a block.
template <class Out, class In, int Rows, int Columns>
struct ScaleBlocks {
  MatrixView<In> a;
  const double* left;
  const double* right;
  Out* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const int rows = Rows > 0 ? Rows : a.block_rows;
    const int columns = Columns > 0 ? Columns : a.block_columns;
    const Index first = a.starts[i];
    const Index lines = (a.starts[i + 1] - first) * rows;
    for (Index line = lanes.index; line < lines; line += lanes.count) {
      const Index k = first + line / rows;
      const double* own = left + (GlobalIndex{i} * rows + line % rows) * rows;
      const double* other = right + GlobalIndex{a.column_of[k]} * columns * columns;
      double half_way[Columns > 0 ? Columns : largest_block] = {};
      for (int r = 0; r < rows; ++r) {
        for (int c = 0; c < columns; ++c) half_way[c] += own[r] * a.block(k)[r * columns + c];
      }
      for (int c = 0; c < columns; ++c) {
        double sum = 0;
        for (int m = 0; m < columns; ++m) sum += half_way[m] * other[m * columns + c];
        values[(GlobalIndex{first} * rows + line) * columns + c] = static_cast<Out>(sum);
      }
    }
  }
};

struct FillIdentityBlocks {
  int size;
  double* blocks;
  YOKE_KERNEL void operator()(Index k) const {
    blocks[k] = k % (size * size) % (size + 1) == 0 ? 1 : 0;
  }
};

}  // namespace yoke
