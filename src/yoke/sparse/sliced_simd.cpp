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

template <class Entries>
YOKE_AVX2 __attribute__((flatten)) void multiply_slices(const SlicedProduct<Entries> product,
                                                        Index begin, Index end) {
  const SliceIndex& index = product.index;
  for (Index slice = begin; slice < end; ++slice) {
    __m256 sums[slice_slots / width] = {};
    const Index start = index.starts[slice];
    const bool wide = index.wide_starts[slice] != index.wide_starts[slice + 1];
    for (Index band = start; band < index.starts[slice + 1]; ++band) {
      const GlobalIndex high = GlobalIndex{band - start + index.wide_starts[slice]} * slice_slots;
      for (int v = 0; v < slice_slots / width; ++v) {
        __m256i steps;
        const __m256 values =
            fetch(product.entries, GlobalIndex{band} * slice_slots + v * width, steps);
        if (wide) {
          steps = _mm256_or_si256(
              steps, _mm256_slli_epi32(load_steps(index.high_steps + high + v * width), 16));
        }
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

}  // namespace

template <class Entries>
bool launch_simd(Device& cpu, Index rows, const SlicedProduct<Entries>& product) {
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
template <class Entries>
bool launch_simd(Device& /*cpu*/, Index /*rows*/, const SlicedProduct<Entries>& /*product*/) {
  return false;
}
#endif

template bool launch_simd(Device&, Index, const SlicedProduct<HalfEntries>&);
template bool launch_simd(Device&, Index, const SlicedProduct<FullEntries<float>>&);

}  // namespace yoke
