#pragma once

#include <limits>

#include "yoke/device/half.hpp"
#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

inline constexpr int slice_slots = 32;
inline constexpr Index no_column = std::numeric_limits<Index>::max();

template <class T>
YOKE_KERNEL void prefetch_slots(const T* bands, GlobalIndex band) {
  constexpr GlobalIndex bytes = slice_slots * sizeof(T);
  prefetch(bands, band * bytes, (band + 1) * bytes);
}

/// A half-precision value above the low 16 bits of its column's step.
struct HalfEntries {
  using Number = float;
  static constexpr int width = 1;
  std::uint32_t* words;

  YOKE_KERNEL void store(GlobalIndex k, const float* value, std::uint16_t step) const {
    words[k] = std::uint32_t{to_half(*value)} << 16 | step;
  }
  YOKE_KERNEL void prefetch_band(GlobalIndex band) const { prefetch_slots(words, band); }
  [[nodiscard]] std::uint16_t step(GlobalIndex k) const { return words[k] & 0xffffU; }
  YOKE_KERNEL void fetch(GlobalIndex k, float* value, Index& step) const {
    const std::uint32_t word = load_once(words + k);
    *value = from_half(word >> 16);
    step = static_cast<Index>(word & 0xffffU);
  }
};

/// An entry has `Width` adjacent columns, as in a row of a block, which share one step. Each of
/// them has its own band of values.
template <class T, int Width = 1>
struct FullEntries {
  using Number = T;
  static constexpr int width = Width;
  T* values;
  std::uint16_t* steps;

  YOKE_KERNEL void store(GlobalIndex k, const T* value, std::uint16_t step) const {
    for (int c = 0; c < Width; ++c) values_at(k)[GlobalIndex{c} * slice_slots] = value[c];
    steps[k] = step;
  }
  YOKE_KERNEL void prefetch_band(GlobalIndex band) const {
    for (int c = 0; c < Width; ++c) prefetch_slots(values, band * Width + c);
    prefetch_slots(steps, band);
  }
  [[nodiscard]] std::uint16_t step(GlobalIndex k) const { return steps[k]; }
  YOKE_KERNEL void fetch(GlobalIndex k, T* value, Index& step) const {
    for (int c = 0; c < Width; ++c)
      value[c] = load_once(values_at(k) + GlobalIndex{c} * slice_slots);
    step = load_once(steps + k);
  }
  [[nodiscard]] YOKE_KERNEL T* values_at(GlobalIndex k) const {
    return values + k + (k & -GlobalIndex{slice_slots}) * (Width - 1);
  }
};

/// For the blocks of solids.
using TripleEntries = FullEntries<float, 3>;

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
template <class T, int Width>
struct SlotSource {
  MatrixView<T> a;
  int shift;
  bool skips_diagonal;

  struct Slot {
    Index skipped = no_column;
    Index first = 0;
    Index end = 0;
  };

  [[nodiscard]] YOKE_KERNEL Slot slot(Index slice, int place) const {
    const auto row = static_cast<Index>((GlobalIndex{slice} * slice_slots + place) >> shift);
    if (row >= a.rows) return {};
    return {skips_diagonal ? row : no_column, a.starts[row] / Width + (place & ((1 << shift) - 1)),
            a.starts[row + 1] / Width - (skips_diagonal ? 1 : 0)};
  }
  [[nodiscard]] YOKE_KERNEL Index bands(const Slot& s) const {
    return (s.end - s.first + (1 << shift) - 1) >> shift;
  }
};

// On a GPU a slice has one lane a slot; on a CPU one lane holds them all. Several bands are read at
// once, since the rows would leave the cache between them.
#ifdef __CUDA_ARCH__
inline constexpr int slots_per_lane = 1;
inline constexpr int bands_at_once = 8;
#else
inline constexpr int slots_per_lane = slice_slots;
inline constexpr int bands_at_once = 4;
#endif

template <class T, int Width>
struct CountBands {
  SlotSource<T, Width> source;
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
  static constexpr int width = Entries::width;
  SlotSource<T, width> source;
  SliceIndex index;
  Entries entries;
  T scale;

  YOKE_KERNEL void operator()(Index slice, Lanes lanes) const {
    const bool second_run = index.high_steps != nullptr;
    if (second_run && index.wide_starts[slice] == index.wide_starts[slice + 1]) return;
    typename SlotSource<T, width>::Slot slots[slots_per_lane];
    for (int s = 0; s < slots_per_lane; ++s) slots[s] = source.slot(slice, lanes.index + s);
    const Index start = index.starts[slice];
    const Index bands = index.starts[slice + 1] - start;
    Index step_bits = 0;
    for (Index band = 0; band < bands; band += bands_at_once) {
      Band read[bands_at_once];
      for (int s = 0; s < slots_per_lane; ++s) {
        YOKE_UNROLL
        for (int b = 0; b < bands_at_once; ++b) {
          // Padding reads the matrix's first entry, since a CPU could not predict a branch.
          const Index wanted = slots[s].first + ((band + b) << source.shift);
          const Index padding = -Index{wanted >= slots[s].end};
          Index k = (wanted & ~padding) * width;
          k += Index{load(source.a.column_of + k) >= slots[s].skipped} & ~padding;
          read[b].columns[s] = load(source.a.column_of + k) | (padding & no_column);
          for (int c = 0; c < width; ++c) read[b].values[s][c] = load(source.a.values + k + c);
        }
      }
      YOKE_UNROLL
      for (int b = 0; b < bands_at_once; ++b) {
        if (band + b >= bands) continue;
        step_bits |= write(read[b], slice, start, band + b, lanes);
      }
    }
    step_bits = lanes.max(step_bits);
    if (!second_run && lanes.first()) index.wide_starts[slice] = step_bits > 0xffff ? bands : 0;
  }

 private:
  struct Band {
    Index columns[slots_per_lane];
    T values[slots_per_lane][width];
  };

  /// Returns a number with all the bits of this lane's steps.
  [[nodiscard]] YOKE_KERNEL Index write(const Band& read, Index slice, Index start, Index band,
                                        Lanes lanes) const {
    Index base = no_column;
    for (const Index column : read.columns) base = smaller(base, column);
    base = lanes.min(base);
    if (lanes.first()) index.bases[start + band] = base;
    Index steps[slots_per_lane];
    T values[slots_per_lane][width];
    Index all_steps = 0;
    for (int s = 0; s < slots_per_lane; ++s) {
      const Index is_entry = -Index{read.columns[s] != no_column};  // A mask, to be vectorised.
      all_steps |= steps[s] = (read.columns[s] - base) & is_entry;
      for (int c = 0; c < width; ++c)
        values[s][c] = static_cast<T>(is_entry & 1) * scale * read.values[s][c];
    }
    const GlobalIndex place = GlobalIndex{band} * slice_slots + lanes.index;
    if (index.high_steps != nullptr) {
      std::uint16_t* high = index.high_steps + GlobalIndex{index.wide_starts[slice]} * slice_slots;
      for (int s = 0; s < slots_per_lane; ++s) high[place + s] = steps[s] >> 16;
    } else {
      const Entries own = entries;
      for (int s = 0; s < slots_per_lane; ++s)
        own.store(GlobalIndex{start} * slice_slots + place + s, values[s], steps[s] & 0xffff);
    }
    return all_steps;
  }
};

struct LargestValue {
  static constexpr int each = 256;
  const float* values;
  Index count;

  /// As integers, which a compiler may compare in any order.
  YOKE_KERNEL Totals<0, 1> operator()(Index item, Lanes lanes) const {
    const float* own = values + GlobalIndex{item} * each;
    std::int32_t largest = 0;
    for (int k = lanes.index, end = smaller(each, count - item * each); k < end; k += lanes.count)
      largest = larger(largest, std::bit_cast<std::int32_t>(std::fabs(own[k])));
    return {{std::bit_cast<float>(largest)}};
  }
};

/// Returns the largest size of a value.
struct CompensateDiagonal {
  MatrixView<float> a;
  const float* kept;
  float scale;
  float* diagonal;

  YOKE_KERNEL Totals<0, 1> operator()(Index i, Lanes lanes) const {
    float largest = 0;
    float own = 0;
    float lost = 0;
    for_each_entry(a, i, lanes, [&](Index j, float value) {
      const float scaled = scale * value;
      largest = larger(largest, std::fabs(value));
      own += j == i ? scaled : 0;
      lost += j == i ? 0 : (scaled - rounded_to_half(scaled)) * kept[j];
    });
    own = lanes.sum(own);
    lost = lanes.sum(lost);
    // Where `kept` nearly vanishes, keeping it would do more harm than rounding does.
    const bool modest = std::fabs(lost) < 0.004F * std::fabs(own * kept[i]);
    if (lanes.first()) diagonal[i] = modest ? own + lost / kept[i] : own;
    return {{largest}};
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
  bool prefetches;  // The entries of a later warp, so many bands ahead:
  static constexpr Index lead = 8192 / Entries::width;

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
#ifdef __CUDA_ARCH__
    // A warp with short rows spends much of its life waiting for these.
    if (slot % (slice_slots * slice_slots) == 0) {
      constexpr GlobalIndex slices_ahead = 4096;
      prefetch(index.starts + slice, slices_ahead * sizeof(Index));
      prefetch(index.wide_starts + slice, slices_ahead * sizeof(Index));
    }
    if (prefetches && place < end - start) {
      entries.prefetch_band(GlobalIndex{start} + lead + place);
      if (wide) prefetch_slots(index.high_steps, GlobalIndex{wide_start} + lead + place);
      if (place == 0) prefetch(index.bases + start, lead * sizeof(Index));
    }
#endif
    for (Index band = start; band < end; band += in_flight) {
      const GlobalIndex first = GlobalIndex{band} * slice_slots + place;
      T values[in_flight][Entries::width] = {};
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
        if (band + b >= end) continue;
        for (int c = 0; c < Entries::width; ++c) sum += values[b][c] * x_at(columns[b] + c);
      }
    }
    return sum;
  }
};

}  // namespace yoke
