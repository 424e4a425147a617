#pragma once

#include <limits>

#include "yoke/device/half.hpp"
#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

inline constexpr int slice_slots = 32;

/// A half-precision value above the low 16 bits of its column's step.
struct HalfEntries {
  using Number = float;
  std::uint32_t* words;

  YOKE_KERNEL void store(GlobalIndex k, float value, std::uint16_t step) const {
    words[k] = std::uint32_t{to_half(value)} << 16 | step;
  }
  YOKE_KERNEL void fetch(GlobalIndex k, float& value, Index& step) const {
    const std::uint32_t word = load_once(words + k);
    value = from_half(word >> 16);
    step = static_cast<Index>(word & 0xffffU);
  }
};

template <class T>
struct FullEntries {
  using Number = T;
  T* values;
  std::uint16_t* steps;

  YOKE_KERNEL void store(GlobalIndex k, T value, std::uint16_t step) const {
    values[k] = value;
    steps[k] = step;
  }
  YOKE_KERNEL void fetch(GlobalIndex k, T& value, Index& step) const {
    value = load_once(values + k);
    step = load_once(steps + k);
  }
};

/// A slice is a run of bands, each with one entry for every slot. A slice whose steps do not fit
/// 16 bits is wide, and has bands of their high bits too.
struct SliceIndex {
  int shift;  // A row has 2^shift slots, which take its entries in turn.
  Index* starts;
  Index* wide_starts;
  Index* bases;
  std::uint16_t* high_steps;
};

/// The entries that the slots of a slice take from compressed rows.
template <class T>
struct SlotSource {
  MatrixView<T> a;
  int shift;
  bool skips_diagonal;

  struct Slot {
    Index row = 0;
    Index first = 0;
    Index end = 0;
  };

  [[nodiscard]] YOKE_KERNEL Slot slot(Index slice, int place) const {
    const auto row = static_cast<Index>((GlobalIndex{slice} * slice_slots + place) >> shift);
    if (row >= a.rows) return {};
    return {row, a.starts[row] + (place & ((1 << shift) - 1)),
            a.starts[row + 1] - (skips_diagonal ? 1 : 0)};
  }
  [[nodiscard]] YOKE_KERNEL Index bands(const Slot& s) const {
    return (s.end - s.first + (1 << shift) - 1) >> shift;
  }
  /// -1 for padding.
  [[nodiscard]] YOKE_KERNEL Index entry(const Slot& s, Index band) const {
    const Index k = s.first + (band << shift);
    if (k >= s.end) return -1;
    return skips_diagonal && load(a.column_of + k) >= s.row ? k + 1 : k;
  }
};

/// On a GPU a slice has one lane a slot; on a CPU one lane holds them all.
/// A GPU reads several bands at once, since the rows would leave its cache between them.
#ifdef __CUDA_ARCH__
inline constexpr int slots_per_lane = 1;
inline constexpr int bands_at_once = 8;
#else
inline constexpr int slots_per_lane = slice_slots;
inline constexpr int bands_at_once = 1;
#endif

template <class T>
struct CountBands {
  SlotSource<T> source;
  Index* counts;

  YOKE_KERNEL void operator()(Index slice, Lanes lanes) const {
    Index bands = 0;
    for (int s = 0; s < slots_per_lane; ++s) {
      bands = larger(bands, source.bands(source.slot(slice, lanes.index + s)));
    }
    bands = lanes.max(bands);
    if (lanes.first()) counts[slice] = bands;
  }
};

/// Writes the bases and entries, and counts the wide bands. A second run, with `high_steps`, writes
/// only those.
template <class Entries>
struct FillSlices {
  using T = typename Entries::Number;
  SlotSource<T> source;
  SliceIndex index;
  Entries entries;
  T scale;

  YOKE_KERNEL void operator()(Index slice, Lanes lanes) const {
    const bool second_run = index.high_steps != nullptr;
    if (second_run && index.wide_starts[slice] == index.wide_starts[slice + 1]) return;
    typename SlotSource<T>::Slot slots[slots_per_lane];
    for (int s = 0; s < slots_per_lane; ++s) slots[s] = source.slot(slice, lanes.index + s);
    const Index start = index.starts[slice];
    const Index bands = index.starts[slice + 1] - start;
    Index longest_step = 0;
    for (Index band = 0; band < bands; band += bands_at_once) {
      Band read[bands_at_once];
      YOKE_UNROLL
      for (int b = 0; b < bands_at_once; ++b) {
        for (int s = 0; s < slots_per_lane; ++s) {
          const Index k = source.entry(slots[s], band + b);
          read[b].columns[s] = k >= 0 ? load(source.a.column_of + k) : no_column;
          read[b].values[s] = k >= 0 && !second_run ? load(source.a.values + k) : 0;
        }
      }
      YOKE_UNROLL
      for (int b = 0; b < bands_at_once; ++b) {
        if (band + b >= bands) continue;
        longest_step = larger(longest_step, write(read[b], slice, start, band + b, lanes));
      }
    }
    longest_step = lanes.max(longest_step);
    if (!second_run && lanes.first()) index.wide_starts[slice] = longest_step > 0xffff ? bands : 0;
  }

 private:
  static constexpr Index no_column = std::numeric_limits<Index>::max();

  struct Band {
    Index columns[slots_per_lane];
    T values[slots_per_lane];
  };

  /// Returns this lane's longest step.
  [[nodiscard]] YOKE_KERNEL Index write(const Band& read, Index slice, Index start, Index band,
                                        Lanes lanes) const {
    Index base = no_column;
    for (const Index column : read.columns) base = smaller(base, column);
    base = lanes.min(base);
    if (lanes.first()) index.bases[start + band] = base;
    Index longest_step = 0;
    for (int s = 0; s < slots_per_lane; ++s) {
      const Index step = read.columns[s] != no_column ? read.columns[s] - base : 0;
      const GlobalIndex place = GlobalIndex{band} * slice_slots + lanes.index + s;
      longest_step = larger(longest_step, step);
      if (index.high_steps != nullptr) {
        index.high_steps[GlobalIndex{index.wide_starts[slice]} * slice_slots + place] = step >> 16;
      } else {
        entries.store(GlobalIndex{start} * slice_slots + place, scale * read.values[s],
                      step & 0xffff);
      }
    }
    return longest_step;
  }
};

struct LargestValue {
  const float* values;
  YOKE_KERNEL Totals<0, 1> operator()(Index k) const { return {{std::fabs(values[k])}}; }
};

struct CompensateDiagonal {
  MatrixView<float> a;
  const float* kept;
  float scale;
  float* diagonal;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    float own = 0;
    float lost = 0;
    for_each_entry(a, i, lanes, [&](Index j, float value) {
      const float scaled = scale * value;
      own += j == i ? scaled : 0;
      lost += j == i ? 0 : (scaled - from_half(to_half(scaled))) * kept[j];
    });
    own = lanes.sum(own);
    lost = lanes.sum(lost);
    // Where `kept` nearly vanishes, keeping it would do more harm than rounding does.
    const bool modest = std::fabs(lost) < 0.004F * std::fabs(own * kept[i]);
    if (lanes.first()) diagonal[i] = modest ? own + lost / kept[i] : own;
  }
};

template <class Entries, class Row = typename Entries::Number>
struct SlicedProduct {
  using T = typename Entries::Number;
  static constexpr int in_flight = 4;  // So many entries are read before any is used.
  SliceIndex index;
  Entries entries;
  const T* diagonal;
  const T* x;
  Finish<T> finish;
  Index first_row;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index i = first_row + item;
    typename Finish<T>::template Line<Row> line;
    Row sum = {};
    if (lanes.first()) {
      line = finish.template line<Row>(i);
      if (diagonal != nullptr) sum = load_once(diagonal + i) * x_at(i);
    }
    for (int s = lanes.index; s < 1 << index.shift; s += lanes.count) {
      sum += slot_sum((GlobalIndex{i} << index.shift) + s);
    }
    sum = sum_over(lanes, sum);
    if (lanes.first()) set_row(finish.out, i, line.slope * sum + line.offset);
  }

  [[nodiscard]] YOKE_KERNEL Row x_at(Index i) const {
    return load(reinterpret_cast<const Row*>(x) + i);
  }

  [[nodiscard]] YOKE_KERNEL Row slot_sum(GlobalIndex slot) const {
    const auto slice = static_cast<Index>(slot >> 5);
    const auto place = static_cast<int>(slot & (slice_slots - 1));
    const Index start = load(index.starts + slice);
    const Index end = load(index.starts + slice + 1);
    const Index wide_start = load(index.wide_starts + slice);
    const bool wide = load(index.wide_starts + slice + 1) != wide_start;
    Row sum = {};
    for (Index band = start; band < end; band += in_flight) {
      const GlobalIndex first = GlobalIndex{band} * slice_slots + place;
      T values[in_flight] = {};
      Index columns[in_flight] = {};
      YOKE_UNROLL
      for (int b = 0; b < in_flight; ++b) {
        if (band + b >= end) continue;
        entries.fetch(first + b * slice_slots, values[b], columns[b]);
        columns[b] += load(index.bases + band + b);
      }
      if (wide) {
        const std::uint16_t* high =
            index.high_steps + GlobalIndex{band - start + wide_start} * slice_slots + place;
        YOKE_UNROLL
        for (int b = 0; b < in_flight; ++b) {
          if (band + b < end) columns[b] += Index{load_once(high + b * slice_slots)} << 16;
        }
      }
      YOKE_UNROLL
      for (int b = 0; b < in_flight; ++b) {
        if (band + b < end) sum += values[b] * x_at(columns[b]);
      }
    }
    return sum;
  }
};

}  // namespace yoke
