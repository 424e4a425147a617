#pragma once

#include "yoke/methods/relax/block_inverse.hpp"

// Kernels that lay out and fill the rows of a StagedMatrix.
namespace yoke {

/// A block for each place, stored by rows. One thread inverts each, so those of adjacent places are
/// interleaved.
struct Diagonals {
  static constexpr Index slice = 16;
  double* values;
  int size;

  struct Block {
    double* first;
    YOKE_KERNEL double& operator[](int v) const { return first[v * slice]; }
  };

  static std::size_t count(Index places, int size) {
    return std::size_t(divide_up(places, slice)) * slice * size * size;
  }
  YOKE_KERNEL Block operator[](Index place) const {
    return {values + GlobalIndex{place / slice} * slice * size * size + place % slice};
  }
};

/// One part's rows in the order of their stages. A row holds the blocks of earlier stages, and then
/// those of later ones. Each has been multiplied by the inverse of the row's diagonal block, and is
/// stored by columns, so that a row is one dense matrix in one piece of memory.
template <class Stored>
struct StagedView {
  const Index* row_at;     // The matrix's row at each place.
  const Index* bounds;     // Place i has [2 i, 2 i + 1) and [2 i + 1, 2 i + 2) of these.
  const Index* column_of;  // As places.
  const Index* source_of;  // The matrix's entry, or -1 if it has none there.
  Stored* values;
  Diagonals inverses;
};

/// Column zero follows the last row this often, so that a kernel may look ahead.
inline constexpr Index lookahead = 16;

/// The lanes that share a row of blocks of this size.
constexpr int sweep_lanes(int size) { return size <= 2 ? 4 * size : size <= 4 ? 16 : 32; }

/// Sorts by stage, and in each stage the boundary before the interior.
struct KeyByStage {
  InteriorRows rows;
  const Index* sequence;  // Null for the rows' own order.
  const Index* stage_of;
  Index* keys;

  YOKE_KERNEL void operator()(Index k) const {
    const Index i = sequence != nullptr ? sequence[k] : k;
    keys[k] = 2 * stage_of[i] + (rows.is_interior(i) ? 1 : 0);
  }
};

struct PlaceRows {
  const Index* sequence;
  Index* row_at;  // Comes as places in `sequence`.
  Index* place_of;

  YOKE_KERNEL void operator()(Index place) const {
    if (sequence != nullptr) row_at[place] = sequence[row_at[place]];
    place_of[row_at[place]] = place;
  }
};

/// Lists a row's neighbours by their side. Without `column_of`, it only counts them.
struct SplitSides {
  MatrixView<double> a;
  const Index* starts;  // With `neighbours`, the matrix's pattern, or a larger one.
  const Index* neighbours;
  Index columns;  // Those beyond are dropped.
  const Index* stage_of;
  const Index* row_at;
  const Index* place_of;
  Index* bounds;
  Index* column_of = nullptr;
  Index* source_of = nullptr;

  YOKE_KERNEL void operator()(Index place) const {
    const Index i = row_at[place];
    Index* own = bounds + 2 * GlobalIndex{place};
    Index earlier = column_of != nullptr ? own[0] : 0;
    Index later = column_of != nullptr ? own[1] : 0;
    for (Index k = starts[i]; k < starts[i + 1]; ++k) {
      const Index j = neighbours[k];
      if (j == i || j >= columns) continue;
      const Index at = stage_of[j] < stage_of[i] ? earlier++ : later++;
      if (column_of == nullptr) continue;
      column_of[at] = place_of[j];
      source_of[at] = neighbours == a.column_of ? k : a.find(i, j);
    }
    if (column_of == nullptr) own[0] = earlier, own[1] = later;
  }
};

/// Shell's sort of a row by its columns.
struct SortSides {
  const Index* bounds;
  Index* column_of;
  Index* source_of;

  YOKE_KERNEL void operator()(Index place) const {
    const Index begin = bounds[2 * GlobalIndex{place}];
    const Index end = bounds[2 * GlobalIndex{place} + 2];
    for (Index gap = end - begin; gap > 1;) {
      gap = gap / 3 + 1;
      for (Index next = begin + gap; next < end; ++next) {
        for (Index k = next; k >= begin + gap && column_of[k] < column_of[k - gap]; k -= gap) {
          swap_values(column_of[k], column_of[k - gap]);
          swap_values(source_of[k], source_of[k - gap]);
        }
      }
    }
  }
};

/// Returns `rows_from_here` minus the first row whose diagonal block is singular, or zero.
template <int Fixed>
struct InvertDiagonal {
  BlockSize<Fixed> size;
  MatrixView<double> a;
  const Index* row_at;
  Diagonals inverses;
  Diagonals scratch;  // Unless the size is fixed.
  GlobalIndex rows_from_here;

  YOKE_KERNEL Totals<0, 1> operator()(Index place) const {
    const Index i = row_at[place];
    const Index entry = a.find(i, i);
    const auto invert = [&](auto block, auto inverse) {
      YOKE_UNROLL
      for (int v = 0; v < size * size; ++v) block[v] = entry >= 0 ? load(a.block(entry) + v) : 0;
      return invert_block(size, block, inverse);
    };
    bool regular = false;
    if constexpr (Fixed == 0) {
      regular = invert(scratch[place], inverses[place]);
    } else {
      double block[Fixed * Fixed];
      double inverse[Fixed * Fixed];
      regular = invert(block, inverse);
      YOKE_UNROLL
      for (int v = 0; v < Fixed * Fixed; ++v) inverses[place][v] = inverse[v];
    }
    return {{regular ? 0.0 : 1.0 * (rows_from_here - i)}};
  }
};

/// Writes what is not read again soon, and so should not crowd the caches.
template <class T>
YOKE_KERNEL void store_once(T* place, T value) {
#ifdef __CUDA_ARCH__
  __stcs(place, value);
#else
  *place = value;
#endif
}

/// Stores a row's blocks times its inverse diagonal. Block k comes from `source_of[k]` in `blocks`,
/// or without that, from k. Each lane keeps to one scalar row, and adjacent lanes write adjacently.
template <class Stored, int Fixed>
struct ScaleRows {
  static constexpr int in_flight = 2;
  BlockSize<Fixed> size;
  StagedView<Stored> rows;
  const double* blocks;

  YOKE_KERNEL void operator()(Index place, Lanes lanes) const {
    const int n = size;
    const Index begin = rows.bounds[2 * GlobalIndex{place}];
    const Index count = rows.bounds[2 * GlobalIndex{place} + 2] - begin;
    const auto source = [&](Index k) {
      return blocks + GlobalIndex{rows.source_of != nullptr ? load(rows.source_of + k) : k} * n * n;
    };
    for (Index k = lanes.index; k < count; k += lanes.count) {
      prefetch(source(begin + k), 0, sizeof(double) * n * n);
    }
    const int height = lanes.count < n ? lanes.count : n;
    const int groups = lanes.count / height;
    const int group = lanes.count < n ? 0 : lanes.index / n;
    if (group >= groups) return;
    Stored* out = rows.values + GlobalIndex{begin} * n * n;
    for (int r = lanes.index - group * n; r < n; r += height) {
      double weights[std::max(Fixed, 1)] = {};
      if constexpr (Fixed > 0) {
        YOKE_UNROLL
        for (int m = 0; m < Fixed; ++m) weights[m] = rows.inverses[place][r * n + m];
      }
      for (Index done = group; done < count * n; done += in_flight * groups) {
        double sums[in_flight] = {};
        YOKE_UNROLL
        for (int k = 0; k < in_flight; ++k) {
          const unsigned column = smaller(done + k * groups, count * n - 1);
          const double* from = source(begin + column / n) + column % n;
          YOKE_UNROLL
          for (int m = 0; m < n; ++m) {
            // Factors, which have no fixed size, scale what this same kernel has written.
            sums[k] += Fixed > 0 ? weights[m] * load(from + m * n)
                                 : rows.inverses[place][r * n + m] * from[m * n];
          }
        }
        YOKE_UNROLL
        for (int k = 0; k < in_flight; ++k) {
          const GlobalIndex column = done + k * groups;
          if (column < count * n) store_once(out + (column * n + r), static_cast<Stored>(sums[k]));
        }
      }
    }
  }
};

/// Brings a vector into the staged order, times the inverse diagonal if that is given.
template <class T>
struct GatherStaged {
  const Index* row_at;
  Diagonals inverses;
  const T* from;
  double* to;

  YOKE_KERNEL void operator()(Index k) const {
    const int size = inverses.size;
    const T* node = from + row_at[k / size] * size;
    if (inverses.values == nullptr) {
      to[k] = node[k % size];
      return;
    }
    double sum = 0;
    for (int m = 0; m < size; ++m) sum += inverses[k / size][k % size * size + m] * node[m];
    to[k] = sum;
  }
};

template <class T>
struct ScatterStaged {
  int size;
  const Index* row_at;
  const double* from;
  T* to;

  YOKE_KERNEL void operator()(Index k) const {
    to[row_at[k / size] * size + k % size] = static_cast<T>(from[k]);
  }
};

}  // namespace yoke
