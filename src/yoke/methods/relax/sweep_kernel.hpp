#pragma once

#include "yoke/methods/relax/staged_kernels.hpp"

namespace yoke {

/// How the lanes of a GPU share a row: each takes one scalar row of one of `columns` columns of one
/// of `blocks` adjacent blocks, and reads for `in_flight` such steps before it uses any.
struct SweepShape {
  int blocks;
  int columns;
  int in_flight;
};

/// The fastest of those tried on an H100, for rows of about 14 blocks.
constexpr SweepShape sweep_shape(int size, bool in_single) {
  constexpr SweepShape shapes[] = {{4, 1, 4},  {2, 2, 4}, {5, 1, 1}, {1, 4, 8},
                                   {1, 5, 16}, {2, 2, 2}, {1, 4, 2}, {1, 4, 2}};
  return in_single && (size == 5 || size == 6) ? SweepShape{32 / size, 1, 1} : shapes[size - 1];
}

/// x = keep * x + omega * (rhs - the blocks between two of a row's bounds times x).
template <class Stored, int Fixed>
struct RelaxRows {
  BlockSize<Fixed> size;
  StagedView<Stored> rows;
  Index first;
  int direction;  // From one item's row to the next.
  int from_bound;
  int to_bound;
  double omega;
  double keep;  // If zero, the row's x need not be a number.
  const double* rhs;
  double* x;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index i = first + direction * item;
    const Index begin = load(rows.bounds + 2 * GlobalIndex{i} + from_bound);
    const Index end = load(rows.bounds + 2 * GlobalIndex{i} + to_bound);
    const Stored* values = rows.values + GlobalIndex{begin} * size * size;
    if constexpr (Fixed == 0) {
      relax_any(i, values, rows.column_of + begin, end - begin, lanes);
    } else {
      relax_fixed(i, values, rows.column_of + begin, end - begin, lanes);
    }
  }

  [[nodiscard]] YOKE_KERNEL double start_of(Index k) const {
    return omega * rhs[k] + (keep != 0 ? keep * x[k] : 0);
  }

  YOKE_KERNEL void relax_any(Index i, const Stored* values, const Index* columns, Index blocks,
                             Lanes lanes) const {
    const int n = size;
    for (int r = lanes.index; r < n; r += lanes.count) {
      double sum = 0;
      for (Index k = 0; k < blocks; ++k) {
        const Stored* block = values + GlobalIndex{k} * n * n;
        const double* node = x + columns[k] * n;
        YOKE_UNROLL_BY_FOUR
        for (int c = 0; c < n; ++c) sum += load(block + c * n + r) * load(node + c);
      }
      x[i * n + r] = start_of(i * n + r) - omega * sum;
    }
  }

#ifdef __CUDA_ARCH__
  __device__ __forceinline__ void relax_fixed(Index i, const Stored* values, const Index* columns,
                                              Index blocks, Lanes lanes) const {
    constexpr SweepShape shape = sweep_shape(Fixed, sizeof(Stored) == sizeof(float));
    constexpr int count = sweep_lanes(Fixed);
    constexpr int groups = shape.blocks * shape.columns;  // Of one lane for each scalar row.
    constexpr int passes = (Fixed + shape.columns - 1) / shape.columns;
    constexpr int stride = shape.in_flight * shape.blocks;
    static_assert(groups * Fixed <= count && stride <= lookahead);

    const unsigned lane = threadIdx.x % count;
    const unsigned group = lane / Fixed;
    const unsigned first_block = group / shape.columns;
    const unsigned first_column = group % shape.columns;
    const double start = group == 0 ? start_of(i * Fixed + lane) : 0;
    const double* own_x = x + first_column;
    values += first_block * Fixed * Fixed + lane % (shape.columns * Fixed);
    columns += first_block;
    double sum = 0;
    for (int left = group < groups ? blocks - first_block : 0; left > 0; left -= stride) {
      Stored own[shape.in_flight][passes];
      double factors[shape.in_flight][passes];
      YOKE_UNROLL
      for (int k = 0; k < shape.in_flight; ++k) {
        const GlobalIndex node = load(columns + k * shape.blocks);
        YOKE_UNROLL
        for (int p = 0; p < passes; ++p) {
          const int c = p * shape.columns;
          const bool inside =
              k * shape.blocks < left && (c + shape.columns <= Fixed || first_column + c < Fixed);
          own[k][p] = inside ? load_once(values + (k * shape.blocks * Fixed + c) * Fixed) : 0;
          factors[k][p] = inside ? load(own_x + node * Fixed + c) : 0;
        }
      }
      YOKE_UNROLL
      for (int k = 0; k < shape.in_flight; ++k) {
        YOKE_UNROLL
        for (int p = 0; p < passes; ++p) sum += own[k][p] * factors[k][p];
      }
      values += stride * Fixed * Fixed;
      columns += stride;
    }
    const unsigned mask = count == 32 ? 0xffffffffU : lanes.mask;
    YOKE_UNROLL
    for (int step = 16; step > 0; step /= 2) {
      if (step >= groups) continue;
      const double other = __shfl_down_sync(mask, sum, step * Fixed, count);
      if (group + step < groups) sum += other;
    }
    if (group == 0) x[i * Fixed + lane] = start - omega * sum;
  }
#else
  /// A core keeps few reads in flight by itself, so values and x are asked for ahead of their use.
  void relax_fixed(Index i, const Stored* values, const Index* columns, Index blocks,
                   Lanes /*lanes*/) const {
    constexpr int count = Fixed * Fixed;
    constexpr GlobalIndex bytes_ahead = 2048;
    double sums[Fixed] = {};
    for (Index k = 0; k < blocks; ++k, values += count) {
      if constexpr (Fixed > 1) {
        prefetch(values, bytes_ahead, bytes_ahead + sizeof(Stored) * count);
        const double* coming = x + columns[k + lookahead] * Fixed;
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + Fixed - 1);
      }
      const double* node = x + columns[k] * Fixed;
      double products[Fixed] = {};
      for (int c = 0; c < Fixed; ++c) {
        for (int r = 0; r < Fixed; ++r) products[r] += values[c * Fixed + r] * node[c];
      }
      for (int r = 0; r < Fixed; ++r) sums[r] += products[r];
    }
    for (int r = 0; r < Fixed; ++r) x[i * Fixed + r] = start_of(i * Fixed + r) - omega * sums[r];
  }
#endif
};

}  // namespace yoke
