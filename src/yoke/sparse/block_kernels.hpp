#pragma once

#include "yoke/sparse/product_kernels.hpp"

// Kernels that see a matrix of square blocks as scalar rows, and the reverse.
namespace yoke {

/// The scalar rows of a part that is stored in square blocks.
template <class T>
struct ScalarRows {
  MatrixView<T> blocks;
};

/// As for a scalar matrix. The lanes share the blocks.
template <class T, class Visit>
YOKE_KERNEL void for_each_entry(const ScalarRows<T>& a, Index row, Lanes lanes, Visit visit) {
  const int size = a.blocks.block_rows;
  const Index node = row / size;
  const Index end = load(a.blocks.starts + node + 1);
  for (Index k = load(a.blocks.starts + node) + lanes.index; k < end; k += lanes.count) {
    const Index first = load(a.blocks.column_of + k) * size;
    const T* values = a.blocks.block(k) + (row - node * size) * size;
#ifdef __CUDA_ARCH__
    // A row of a block is read before it is used, to keep more bytes in flight.
    constexpr int in_flight = 8;
    const auto read_row = [&](int twist) {
      for (int done = 0; done < size; done += in_flight) {
        T own[in_flight];
        YOKE_UNROLL
        for (int c = 0; c < in_flight; ++c) {
          own[c] = done + c < size ? load(values + done + (c ^ twist)) : 0;
        }
        YOKE_UNROLL
        for (int c = 0; c < in_flight; ++c) {
          if (done + c < size) visit(first + done + (c ^ twist), own[c]);
        }
      }
    };
    // In step, rows of eight values would all read the same two banks of the cache.
    size % in_flight == 0 ? read_row(row % in_flight) : read_row(0);
#else
    for (int c = 0; c < size; ++c) visit(first + c, values[c]);
#endif
  }
}

/// Collective: `total_over_rows` of the kernel make(part, its MatrixView or ScalarRows), with about
/// `each` blocks for a lane.
template <class MakeKernel>
auto total_over_scalar_rows(const Matrix<double>& a, int each, const MakeKernel& make) {
  const auto of_scalars = [&](int p) { return make(p, a[p]); };
  const auto of_blocks = [&](int p) { return make(p, ScalarRows<double>{a[p]}); };
  return a.block_rows() == 1 ? total_over_rows(*a.rows(), of_scalars, a.lanes_for_sums(15))
                             : total_over_rows(*a.scalar_rows(), of_blocks, a.lanes(each));
}

template <class T>
struct BlockProduct {
  ScalarRows<T> a;
  const T* x;
  Finish<T> finish;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const auto line = finish.line(i);
    T sum = 0;
    for_each_entry(a, i, lanes, [&](Index j, T value) { sum += value * load(x + j); });
    sum = lanes.sum(sum);
    if (lanes.first()) finish.out[i] = line.slope * sum + line.offset;
  }
};

/// Copies values, and sets a flag if one is not finite. An item is a chunk of them.
struct CopyFiniteBlocks {
  static constexpr int in_flight = 8;
  const double* from;
  double* to;  // Null to check only.
  GlobalIndex count;
  int chunk;
  int turned_size;  // If above zero, blocks of this size come by columns.
  Index* has_fault;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const GlobalIndex first = GlobalIndex{item} * chunk;
    const auto length = static_cast<int>(smaller<GlobalIndex>(chunk, count - first));
    int faults = 0;
    for (int done = lanes.index; done < length; done += in_flight * lanes.count) {
      double own[in_flight];
      YOKE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const int v = done + k * lanes.count;
        own[k] = v < length ? load(from + first + source_of(v)) : 0;
      }
      YOKE_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        faults += std::isfinite(own[k]) ? 0 : 1;
        if (to != nullptr && done + k * lanes.count < length)
          to[first + done + k * lanes.count] = own[k];
      }
    }
    if (faults > 0) *has_fault = 1;
  }

  [[nodiscard]] YOKE_KERNEL unsigned source_of(unsigned v) const {
    if (turned_size == 0) return v;
    const unsigned size = turned_size;
    const unsigned row = v / size;
    const unsigned block = row / size;
    return (block * size + v - row * size) * size + row - block * size;
  }
};

struct WidenValues {
  const float* from;
  double* to;
  YOKE_KERNEL void operator()(Index k) const { to[k] = from[k]; }
};

/// Evidence, from a sample of the nodes, that a scalar matrix has blocks of `size` with gaps.
template <class Start>
struct SamplePaddedBlocks {
  static constexpr Index samples = 64;
  /// The totals before these count the blocks if their grid is moved by 0, 1, ... rows and columns.
  enum Total { like_last_row = largest_block, like_last_node, entries, sampled_rows };
  Index rows;
  const Start* starts;
  const Index* column_of;
  int size;

  [[nodiscard]] Index items() const { return rows / size < 3 ? 0 : samples * size; }

  YOKE_KERNEL Totals<sampled_rows + 1> operator()(Index item, Lanes lanes) const {
    const int shift = item % size;
    const Index first = (1 + static_cast<Index>(hash_of(item / size) % (rows / size - 2))) * size;
    Totals<sampled_rows + 1> found;
    found.value[shift] = count_blocks(first + shift, shift, lanes);
    if (!lanes.first()) return found;
    found.value[like_last_row] = repeats(first + shift, 1) ? 1 : 0;
    found.value[like_last_node] = repeats(first + shift, size) ? 1 : 0;
    found.value[entries] = static_cast<double>(starts[first + shift + 1] - starts[first + shift]);
    found.value[sampled_rows] = 1;
    return found;
  }

  /// A block is counted at the first of its entries.
  [[nodiscard]] YOKE_KERNEL int count_blocks(Index first, int shift, Lanes lanes) const {
    int count = 0;
    Index i = first;
    for (Start k = starts[first] + lanes.index; k < starts[first + size]; k += lanes.count) {
      while (k >= starts[i + 1]) ++i;
      const Index left = column_of[k] - (column_of[k] % size + size - shift) % size;
      bool is_first = k == starts[i] || column_of[k - 1] < left;
      for (Index above = i - 1; is_first && above >= first; --above) {
        const Index* const columns = column_of + starts[above];
        const auto length = static_cast<Index>(starts[above + 1] - starts[above]);
        const Index next = lower_bound(columns, 0, length, left);
        is_first = next == length || columns[next] - size >= left;
      }
      count += is_first ? 1 : 0;
    }
    return count;
  }

  /// Whether a row has the pattern of an earlier one, moved along the diagonal.
  [[nodiscard]] YOKE_KERNEL bool repeats(Index i, int distance) const {
    const Start back = starts[i] - starts[i - distance];
    bool same = starts[i + 1] - starts[i + 1 - distance] == back;
    for (Start k = starts[i]; same && k < starts[i + 1]; ++k) {
      same = column_of[k] == column_of[k - back] + distance;
    }
    return same;
  }
};

}  // namespace yoke
