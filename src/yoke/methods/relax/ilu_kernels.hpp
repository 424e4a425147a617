#pragma once

#include "yoke/methods/relax/staged_kernels.hpp"

namespace yoke {

/// Eliminates the earlier stages from a row, whose own are done. Lanes share the blocks.
template <class Stored>
struct FactorRows {
  MatrixView<double> a;
  StagedView<Stored> rows;
  Index first;
  double* work;     // The blocks before they are scaled, stored by rows.
  double* scratch;  // Two blocks for each item.

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index i = first + item;
    const int count = a.block_values();
    const Index* bounds = rows.bounds + 2 * GlobalIndex{i};
    double* pivot = scratch + 2 * GlobalIndex{item} * count;
    double largest = lanes.first() ? fetch(a.find(rows.row_at[i], rows.row_at[i]), pivot) : 0;
    for (Index k = bounds[0] + lanes.index; k < bounds[2]; k += lanes.count) {
      largest = larger(largest, fetch(rows.source_of[k], work + GlobalIndex{k} * count));
    }
    largest = lanes.max(largest);
    for (Index k = bounds[0]; k < bounds[1]; ++k) {
      lanes.meet();
      const Index* above = rows.bounds + 2 * GlobalIndex{rows.column_of[k]};
      for (Index from = above[1] + lanes.index; from < above[2]; from += lanes.count) {
        const Index j = rows.column_of[from];
        const Index own = lower_bound(rows.column_of, k, bounds[2], j);
        if (j != i && (own == bounds[2] || rows.column_of[own] != j)) continue;
        subtract_product(k, from, j == i ? pivot : work + GlobalIndex{own} * count);
      }
    }
    lanes.meet();
    if (lanes.first()) invert(i, pivot, largest);
    lanes.meet();
    StagedView<Stored> in_order = rows;
    in_order.source_of = nullptr;
    ScaleRows<Stored, 0>{{a.block_rows}, in_order, work}(i, lanes);
  }

  /// Returns the largest size in the block.
  YOKE_KERNEL double fetch(Index entry, double* block) const {
    double largest = 0;
    for (int v = 0; v < a.block_values(); ++v) {
      block[v] = entry >= 0 ? a.block(entry)[v] : 0;
      largest = larger(largest, std::fabs(block[v]));
    }
    return largest;
  }

  YOKE_KERNEL void subtract_product(Index own, Index finished, double* target) const {
    const int n = a.block_rows;
    const double* left = work + GlobalIndex{own} * n * n;
    const Stored* right = rows.values + GlobalIndex{finished} * n * n;
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c < n; ++c) {
        double sum = 0;
        for (int m = 0; m < n; ++m) sum += left[r * n + m] * right[c * n + m];
        target[r * n + c] -= sum;
      }
    }
  }

  /// A preconditioner only has to be near, so a pivot that vanishes or is singular is shifted by
  /// the row's largest entry. An empty row gets an inverse of zero.
  YOKE_KERNEL void invert(Index i, double* pivot, double largest) const {
    const int n = a.block_rows;
    double* copy = pivot + n * n;
    const Diagonals::Block inverse = rows.inverses[i];
    for (int attempt = 0; attempt < 2; ++attempt) {
      double size = 0;
      for (int v = 0; v < n * n; ++v) {
        copy[v] = pivot[v] + (v % (n + 1) == 0 ? attempt * largest : 0);
        size = larger(size, std::fabs(copy[v]));
      }
      if (size > 1e-10 * largest && invert_block(BlockSize<0>{n}, copy, inverse)) return;
    }
    for (int v = 0; v < n * n; ++v) inverse[v] = 0;
  }
};

}  // namespace yoke
