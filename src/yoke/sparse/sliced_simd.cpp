#include "yoke/sparse/sliced_simd.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace yoke {

#ifdef __x86_64__
namespace {

// The rest of the program is built for any x86-64, so only these functions may use the extensions.
#define YOKE_AVX2 __attribute__((target("avx2,fma,f16c")))

constexpr int width = 8;

YOKE_AVX2 __m256i load_steps(const std::uint16_t* steps) {
  return _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(steps)));
}

YOKE_AVX2 __m256 fetch(const HalfEntries& entries, GlobalIndex k, __m256i& steps) {
  const __m256i words = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(entries.words + k));
  steps = _mm256_and_si256(words, _mm256_set1_epi32(0xffff));
  const __m256i halves = _mm256_srli_epi32(words, 16);
  return _mm256_cvtph_ps(
      _mm_packus_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

YOKE_AVX2 __m256 fetch(const FullEntries<float>& entries, GlobalIndex k, __m256i& steps) {
  steps = load_steps(entries.steps + k);
  return _mm256_loadu_ps(entries.values + k);
}

/// Neighbouring rows often have neighbouring columns, and then one load replaces a slow gather.
YOKE_AVX2 __m256 gather(const float* x, __m256i steps) {
  const int first = _mm256_cvtsi256_si32(steps);
  const __m256i run =
      _mm256_add_epi32(_mm256_set1_epi32(first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(steps, run)) == -1) return _mm256_loadu_ps(x + first);
  return _mm256_i32gather_ps(x, steps, sizeof(float));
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

/// The values and steps of the slots [first, first + width) in a band of a slice.
template <class Product>
YOKE_AVX2 __m256 fetch_slots(const Product& product, Index slice, Index band, int first,
                             __m256i& steps) {
  const SliceIndex& index = product.index;
  const __m256 values = fetch(product.entries, GlobalIndex{band} * slice_slots + first, steps);
  if (index.wide_starts[slice] == index.wide_starts[slice + 1]) return values;
  const GlobalIndex high = band - index.starts[slice] + index.wide_starts[slice];
  const __m256i high_steps = load_steps(index.high_steps + high * slice_slots + first);
  steps = _mm256_or_si256(steps, _mm256_slli_epi32(high_steps, 16));
  return values;
}

template <class Entries>
YOKE_AVX2 __attribute__((flatten)) void multiply_slices(const SlicedProduct<Entries> product,
                                                        Index begin, Index end) {
  const SliceIndex& index = product.index;
  for (Index slice = begin; slice < end; ++slice) {
    __m256 sums[slice_slots / width] = {};
    for (Index band = index.starts[slice]; band < index.starts[slice + 1]; ++band) {
      for (int v = 0; v < slice_slots / width; ++v) {
        __m256i steps;
        const __m256 values = fetch_slots(product, slice, band, v * width, steps);
        sums[v] = _mm256_fmadd_ps(values, gather(product.x + index.bases[band], steps), sums[v]);
      }
    }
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
  const SliceIndex& index = product.index;
  for (Index i = begin * slice_slots; i < end * slice_slots; i += width) {
    const Index slice = i / slice_slots;
    __m256 sums[width / 2] = {};
    for (Index band = index.starts[slice]; band < index.starts[slice + 1]; ++band) {
      __m256i steps;
      const __m256 values = fetch_slots(product, slice, band, i % slice_slots, steps);
      alignas(32) std::uint32_t step_of[width];
      _mm256_store_si256(reinterpret_cast<__m256i*>(step_of), steps);
      const auto* x = reinterpret_cast<const Batch<float>*>(product.x) + index.bases[band];
      for (int r = 0; r < width; r += 2) {
        const __m256i pair = _mm256_setr_epi32(r, r, r, r, r + 1, r + 1, r + 1, r + 1);
        sums[r / 2] = _mm256_fmadd_ps(
            _mm256_permutevar8x32_ps(values, pair),
            _mm256_loadu2_m128(x[step_of[r + 1]].column, x[step_of[r]].column), sums[r / 2]);
      }
    }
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

}  // namespace yoke
