#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

inline constexpr Index shortest_run = 8;
inline constexpr Index longest_run = 256;

template <class T>
struct MarkRepeats {
  MatrixView<T> a;
  std::uint8_t* repeats;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const Index start = a.starts[i];
    const Index length = a.starts[i + 1] - start;
    int same = i % longest_run != 0 && start - a.starts[i - 1] == length ? 1 : 0;
    for (Index k = start + lanes.index; same != 0 && k < start + length; k += lanes.count) {
      if (a.values[k] != a.values[k - length] || a.column_of[k] != a.column_of[k - length] + 1) {
        same = 0;
      }
    }
    same = lanes.min(same);
    if (lanes.first()) repeats[i] = same;
  }
};

struct Repeats {
  const std::uint8_t* of_row;
  Index rows;

  /// The end of the run that holds row i, or `limit` if that comes first.
  [[nodiscard]] YOKE_KERNEL Index end_of_run(Index i, Index limit) const {
    for (++i; i < smaller(rows, limit) && of_row[i] != 0;) ++i;
    return i;
  }
};

/// Returns the number of rows that are in no run.
struct ClassifyRows {
  enum Kind : Index { leads_run, alone, follows };
  Repeats repeats;
  Index* kinds;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    Index first = i;
    while (i - first + 1 < shortest_run && repeats.of_row[first] != 0) --first;
    const bool in_run = repeats.end_of_run(i, first + shortest_run) - first >= shortest_run;
    kinds[i] = !in_run ? alone : first == i ? leads_run : follows;
    return {{in_run ? 0.0 : 1.0}};
  }
};

struct alignas(16) Run {
  Index begin;
  Index end;
  Index first_entry;
  Index end_entry;
};

struct ListRuns {
  Repeats repeats;
  const Index* starts;
  const Index* leaders;
  Run* runs;

  YOKE_KERNEL void operator()(Index k) const {
    const Index i = leaders[k];
    runs[k] = {i, repeats.end_of_run(i, repeats.rows), starts[i], starts[i + 1]};
  }
};

template <class T>
struct RunProduct {
  MatrixView<T> a;
  const Run* runs;
  RowRange range;
  const T* x;
  Finish<T> finish;

#ifdef __CUDA_ARCH__
  static constexpr int rows_per_lane = 2;
#else
  static constexpr int rows_per_lane = shortest_run;
#endif

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Run run = runs[item];
    const Index end = smaller(run.end, range.end);
    for (Index next = larger(run.begin, range.begin) + lanes.index; next < end;
         next += rows_per_lane * lanes.count) {
      T sums[rows_per_lane] = {};
      YOKE_UNROLL_BY_FOUR
      for (Index k = run.first_entry; k < run.end_entry; ++k) {
        const T value = load(a.values + k);
        const T* shifted = x + load(a.column_of + k);
        YOKE_UNROLL
        for (int r = 0; r < rows_per_lane; ++r) {
          sums[r] += value * load(shifted + (row(run, next, r, lanes) - run.begin));
        }
      }
      YOKE_UNROLL
      for (int r = 0; r < rows_per_lane; ++r) {
        const Index i = row(run, next, r, lanes);
        if (i >= end || (r > 0 && i == row(run, next, 0, lanes)) || i < next) continue;
        const auto line = finish.line(i);
        finish.out[i] = line.slope * sums[r] + line.offset;
      }
    }
  }

  /// Near the run's end some rows come twice. On a CPU they stay adjacent, for vector loads.
  static YOKE_KERNEL Index row(const Run& run, Index next, int r, [[maybe_unused]] Lanes lanes) {
#ifdef __CUDA_ARCH__
    return next + r * lanes.count < run.end ? next + r * lanes.count : next;
#else
    return smaller(next, run.end - rows_per_lane) + r;
#endif
  }
};

template <class T>
struct ListedRowsProduct {
  CsrProduct<T> product;
  RowRange range;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index i = product.rows[item];
    if (i >= range.begin && i < range.end) product(item, lanes);
  }
};

}  // namespace yoke
