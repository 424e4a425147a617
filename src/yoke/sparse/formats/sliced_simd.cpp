#include "yoke/sparse/formats/sliced_simd.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace yoke {

#ifdef __x86_64__
namespace {

// The rest of the program is built for any x86-64, so only these functions may use the extensions.
#define YOKE_AVX2 __attribute__((target("avx2,fma,f16c")))

constexpr int width = 8;
constexpr int lead = 16;  // Bands are fetched so far ahead.

YOKE_AVX2 __m256i load_steps(const std::uint16_t* steps) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(steps)));
}

YOKE_AVX2 __m256i load_words(const HalfEntries& entries, GlobalIndex k) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(entries.words + k));
}

/// Those of column c of each entry.
YOKE_AVX2 __m256 values_at(const HalfEntries& entries, GlobalIndex k, int /*c*/) {
  const __m256i high_halves = _mm256_set1_epi64x(0x0f0e0b0a07060302);
  const __m256i halves = _mm256_shuffle_epi8(load_words(entries, k), high_halves);
  return _mm256_cvtph_ps(_mm256_castsi256_si128(_mm256_permute4x64_epi64(halves, 0b1000)));
}
template <int Width>
YOKE_AVX2 __m256 values_at(const FullEntries<float, Width>& entries, GlobalIndex k, int c) {
  return _mm256_loadu_ps(entries.values_at(k) + GlobalIndex{c} * slice_slots);
}

YOKE_AVX2 __m256i steps_at(const HalfEntries& entries, GlobalIndex k) {
  return _mm256_and_si256(load_words(entries, k), _mm256_set1_epi32(0xffff));
}
template <int Width>
YOKE_AVX2 __m256i steps_at(const FullEntries<float, Width>& entries, GlobalIndex k) {
  return load_steps(entries.steps + k);
}

/// The steps of `width` slots of a slice that is not wide.
template <class Entries>
struct NarrowSteps {
  const Entries& entries;
  GlobalIndex first;

  [[nodiscard]] YOKE_AVX2 __m256i all() const { return steps_at(entries, first); }
  std::uint32_t operator[](int slot) const { return entries.step(first + slot); }
};

struct WideSteps {
  alignas(32) std::uint32_t steps[width] = {};

  YOKE_AVX2 WideSteps(__m256i low, const std::uint16_t* high) {
    _mm256_store_si256(reinterpret_cast<__m256i*>(steps),
                       _mm256_or_si256(low, _mm256_slli_epi32(load_steps(high), 16)));
    asm("" : "+m"(steps));  // Reading them back is cheaper than extracting them.
  }
  [[nodiscard]] YOKE_AVX2 __m256i all() const {
    return _mm256_load_si256(reinterpret_cast<const __m256i*>(steps));
  }
  std::uint32_t operator[](int slot) const { return steps[slot]; }
};

/// Calls visit(group, first slot, steps, base) for the groups [first, end) of `width` slots in each
/// band.
template <class Product, class Visit>
YOKE_AVX2 void for_each_group(const Product& product, Index slice, int first, int end,
                              Visit visit) {
  const SliceIndex& index = product.index;
  const auto entries = product.entries;
  const GlobalIndex start = index.starts[slice];
  const GlobalIndex stop = index.starts[slice + 1];
  const GlobalIndex to_high = (index.wide_starts[slice] - start) * slice_slots;
  const bool is_wide = index.wide_starts[slice] != index.wide_starts[slice + 1];
  for (GlobalIndex band = start; band < stop; ++band) {
    entries.prefetch_band(band + lead);
    const Index base = index.bases[band];
    // Unrolled, these loops run out of registers.
    if (is_wide) {
      prefetch_slots(index.high_steps, band + lead + to_high / slice_slots);
#pragma GCC unroll 1
      for (int group = first; group < end; ++group) {
        const GlobalIndex k = band * slice_slots + group * width;
        visit(group, k, WideSteps(steps_at(entries, k), index.high_steps + k + to_high), base);
      }
    } else {
#pragma GCC unroll 1
      for (int group = first; group < end; ++group) {
        const GlobalIndex k = band * slice_slots + group * width;
        visit(group, k, NarrowSteps<decltype(entries)>{entries, k}, base);
      }
    }
  }
}

/// Neighbouring rows often have neighbouring columns, and then one load does. The instruction for
/// the other case is slower than single loads on AMD's processors, and on Intel's older ones.
template <class Steps>
YOKE_AVX2 __m256 gather(const float* x, const Steps& at) {
  if (at[width - 1] == at[0] + width - 1) {
    const __m256i run = _mm256_add_epi32(_mm256_set1_epi32(static_cast<int>(at[0])),
                                         _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(at.all(), run)) == -1)
      return _mm256_loadu_ps(x + at[0]);
  }
  return _mm256_setr_ps(x[at[0]], x[at[1]], x[at[2]], x[at[3]], x[at[4]], x[at[5]], x[at[6]],
                        x[at[7]]);
}

/// Adds the terms of the entries in the slots from k on.
template <class Entries, class Steps>
YOKE_AVX2 __m256 add_terms(const Entries& entries, GlobalIndex k, const float* x, const Steps& at,
                           __m256 sum) {
  return _mm256_fmadd_ps(values_at(entries, k, 0), gather(x, at), sum);
}

/// One load gets the three values of x for a slot, and a transposition sorts them by column.
template <class Steps>
YOKE_AVX2 __m256 add_terms(const TripleEntries& entries, GlobalIndex k, const float* x,
                           const Steps& at, __m256 sum) {
  const __m128i three = _mm_setr_epi32(-1, -1, -1, 0);
  __m256 of_slots[width / 2];
  for (int s = 0; s < width / 2; ++s) {
    of_slots[s] = _mm256_setr_m128(_mm_maskload_ps(x + at[s], three),
                                   _mm_maskload_ps(x + at[s + width / 2], three));
  }
  const __m256 low[2] = {_mm256_unpacklo_ps(of_slots[0], of_slots[1]),
                         _mm256_unpacklo_ps(of_slots[2], of_slots[3])};
  const __m256 third = _mm256_shuffle_ps(_mm256_unpackhi_ps(of_slots[0], of_slots[1]),
                                         _mm256_unpackhi_ps(of_slots[2], of_slots[3]), 0x44);
  sum = _mm256_fmadd_ps(values_at(entries, k, 0), _mm256_shuffle_ps(low[0], low[1], 0x44), sum);
  sum = _mm256_fmadd_ps(values_at(entries, k, 1), _mm256_shuffle_ps(low[0], low[1], 0xee), sum);
  return _mm256_fmadd_ps(values_at(entries, k, 2), third, sum);
}

YOKE_AVX2 __m256 add_scaled(float factor, const float* x, Index i, __m256 sum) {
  return x == nullptr ? sum : _mm256_fmadd_ps(_mm256_set1_ps(factor), _mm256_loadu_ps(x + i), sum);
}

YOKE_AVX2 void finish_rows(const Finish<float>& finish, Index i, __m256 sum) {
  __m256 out = add_scaled(finish.rhs_factor, finish.rhs, i,
                          _mm256_mul_ps(_mm256_set1_ps(finish.product_factor), sum));
  if (finish.weights != nullptr) out = _mm256_mul_ps(out, _mm256_loadu_ps(finish.weights + i));
  out = add_scaled(finish.first_factor, finish.first, i, out);
  _mm256_storeu_ps(finish.out + i, add_scaled(finish.second_factor, finish.second, i, out));
}

template <class Entries>
YOKE_AVX2 __attribute__((flatten)) void multiply_slices(const SlicedProduct<Entries> product,
                                                        Index begin, Index end) {
  for (Index slice = begin; slice < end; ++slice) {
    __m256 sums[slice_slots / width];
    for (__m256& sum : sums) {
      sum = _mm256_setzero_ps();
      asm("" : "+x"(sum));  // Or a slow string instruction clears them.
    }
    for_each_group(product, slice, 0, slice_slots / width,
                   [&](int v, GlobalIndex k, const auto& steps, Index base) YOKE_AVX2 {
                     sums[v] = add_terms(product.entries, k, product.x + base, steps, sums[v]);
                   });
    for (int v = 0; v < slice_slots / width; ++v) {
      const Index i = slice * slice_slots + v * width;
      if (product.diagonal != nullptr) {
        sums[v] = _mm256_fmadd_ps(_mm256_loadu_ps(product.diagonal + i),
                                  _mm256_loadu_ps(product.x + i), sums[v]);
      }
      finish_rows(product.finish, i, sums[v]);
    }
  }
}

/// A register holds two rows of a batch, so nothing is gathered.
template <class Entries>
YOKE_AVX2 __attribute__((flatten)) void multiply_slices(
    const SlicedProduct<Entries, Batch<float>> product, Index begin, Index end) {
  static_assert(2 * batch_columns == width);
  for (Index i = begin * slice_slots; i < end * slice_slots; i += width) {
    __m256 sums[width / 2] = {};
    const auto add = [&](int /*group*/, GlobalIndex k, const auto& steps, Index base) YOKE_AVX2 {
      for (int c = 0; c < Entries::width; ++c) {
        const auto* x = reinterpret_cast<const Batch<float>*>(product.x) + base + c;
        const __m256 values = values_at(product.entries, k, c);
        for (int r = 0; r < width; r += 2) {
          const __m256i pair = _mm256_setr_epi32(r, r, r, r, r + 1, r + 1, r + 1, r + 1);
          sums[r / 2] = _mm256_fmadd_ps(
              _mm256_permutevar8x32_ps(values, pair),
              _mm256_loadu2_m128(x[steps[r + 1]].column, x[steps[r]].column), sums[r / 2]);
        }
      }
    };
    const int group = i % slice_slots / width;
    for_each_group(product, i / slice_slots, group, group + 1, add);
    Batch<float> rows[width];
    std::memcpy(rows, sums, sizeof rows);
    for (int r = 0; r < width; ++r) {
      const auto line = product.finish.template line<Batch<float>>(i + r);
      if (product.diagonal != nullptr) rows[r] += product.diagonal[i + r] * product.x_at(i + r);
      set_row(product.finish.out, i + r, line.slope * rows[r] + line.offset);
    }
  }
}

}  // namespace

template <class Product>
bool launch_simd(Device& cpu, Index rows, const Product& product) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
  const Index whole = rows / slice_slots;
  const auto work = [=](Index begin, Index end, double* /*totals*/) {
    const Index first = product.first_row / slice_slots;
    multiply_slices(product, first + begin, first + smaller(end, whole));
    for (Index i = whole * slice_slots; end > whole && i < rows; ++i) product(i, Lanes{});
  };
  as_host(cpu).run_items(divide_up(rows, slice_slots), 2 * slice_slots, work, {});
  return true;
}
#else
template <class Product>
bool launch_simd(Device& /*cpu*/, Index /*rows*/, const Product& /*product*/) {
  return false;
}
#endif

template bool launch_simd(Device&, Index, const SlicedProduct<HalfEntries>&);
template bool launch_simd(Device&, Index, const SlicedProduct<FullEntries<float>>&);
template bool launch_simd(Device&, Index, const SlicedProduct<HalfEntries, Batch<float>>&);
template bool launch_simd(Device&, Index, const SlicedProduct<FullEntries<float>, Batch<float>>&);
template bool launch_simd(Device&, Index, const SlicedProduct<TripleEntries>&);
template bool launch_simd(Device&, Index, const SlicedProduct<TripleEntries, Batch<float>>&);

}  // namespace yoke
