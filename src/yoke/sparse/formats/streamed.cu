#include "yoke/device/cuda_launch.cuh"
#include "yoke/sparse/formats/streamed.hpp"

// After Greathouse and Daga, "Efficient sparse matrix-vector multiplication on GPUs using the CSR
// storage format". A warp reads the entries of a group of rows as one stream, and then each row's
// lanes add up its terms.
namespace yoke::cuda {
namespace {

constexpr int in_flight = 8;
constexpr int chunk = warp_size * in_flight;

struct StreamedProduct {
  MatrixView<double> a;
  RowRange rows;
  int shift;  // A row has 2^shift lanes.
  const double* x;
  Finish<double> finish;
  const double* other;

  YOKE_KERNEL Totals<2> operator()([[maybe_unused]] Index group,
                                   [[maybe_unused]] Lanes warp) const {
#ifdef __CUDA_ARCH__
    const unsigned i =
        rows.begin + (unsigned(group) * (warp_size >> shift) + (warp.index >> shift));
    const Lanes lanes{warp.index & ((1 << shift) - 1), 1 << shift, whole_warp};
    const bool finishes = lanes.first() && i < unsigned(rows.end);
    const double with = finishes && other != nullptr ? other[i] : 0;
    const double sum = lanes.sum(own_terms(i, warp.index, lanes));
    if (finishes) {
      const auto line = finish.line(i);
      const double value = finish.out[i] = line.slope * sum + line.offset;
      return {{value * with, value * value}};
    }
#endif
    return {};
  }

  /// The sum of this lane's share of row i, which may lie past the last.
  __device__ __forceinline__ double own_terms(unsigned i, int place, Lanes lanes) const {
    __shared__ double terms_of_warp[block_size / warp_size][chunk];
    double* const terms = terms_of_warp[threadIdx.x / warp_size];
    const Index begin = load(a.starts + min(i, rows.end));
    const Index end = load(a.starts + min(i + 1, rows.end));
    const unsigned last = __shfl_sync(whole_warp, end, warp_size - 1);
    double sum = 0;
    for (unsigned first = __shfl_sync(whole_warp, begin, 0); first < last; first += chunk) {
      const int count = min(last - first, chunk);
      Index columns[in_flight];
      double values[in_flight];
#pragma unroll
      for (int b = 0; b < in_flight; ++b) {
        const bool inside = b * warp_size + place < count;
        columns[b] = inside ? load_once(a.column_of + first + place + b * warp_size) : 0;
        values[b] = inside ? load_once(a.values + first + place + b * warp_size) : 0;
      }
      __syncwarp();
#pragma unroll
      for (int b = 0; b < in_flight; ++b) {
        const int k = b * warp_size + place;
        if (k < count) terms[k] = values[b] * load(x + columns[b]);
      }
      __syncwarp();
      const int stop = min(end - Index(first), count);
#pragma unroll 2
      for (int k = max(begin - Index(first), 0) + lanes.index; k < stop; k += lanes.count) {
        sum += terms[k];
      }
    }
    return sum;
  }
};

}  // namespace

void multiply_streamed(Device& gpu, const MatrixView<double>& a, RowRange rows, const double* x,
                       const Finish<double>& finish, const double* other, double* dots) {
  StreamedProduct kernel{a, rows, 0, x, finish, other};
  int group_rows = warp_size;
  for (; group_rows > 1 && 1.0 * a.entries / a.rows * group_rows > 2 * chunk; group_rows /= 2) {
    ++kernel.shift;
  }
  const auto groups = static_cast<Index>(divide_up<GlobalIndex>(rows.end - rows.begin, group_rows));
  ++gpu.counters().launches;
  dots != nullptr ? cuda::reduce(gpu, groups, kernel, dots, warp_size)
                  : cuda::launch(gpu, groups, kernel, warp_size);
}

}  // namespace yoke::cuda
