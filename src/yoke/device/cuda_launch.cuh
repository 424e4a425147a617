#pragma once

#include <bit>
#include <type_traits>

#include "yoke/device/cuda_device.cuh"
#include "yoke/device/launch.hpp"

#define YOKE_CUDA_LAUNCH(...) \
  template void ::yoke::cuda::launch(Device&, Index, const __VA_ARGS__&, int)
#define YOKE_CUDA_REDUCE(...) \
  template void ::yoke::cuda::reduce(Device&, Index, const __VA_ARGS__&, double*, int)

namespace yoke::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr unsigned whole_warp = 0xffffffffU;

/// This thread's place among 2^shift lanes.
__device__ inline Lanes own_lanes(int shift) {
  const int count = 1 << shift;
  const int index = threadIdx.x & (count - 1);
  return {index, count, (whole_warp >> (warp_size - count)) << (threadIdx.x % warp_size - index)};
}

template <class Kernel>
int lane_shift(int lanes) {
  return UsesLanes<Kernel> ? std::countr_zero(static_cast<unsigned>(lanes)) : 0;
}

/// From Hopper on, a kernel is launched while the one before it ends (CUDA's programmatic dependent
/// launch). It must call `wait_for_earlier_kernels` before it touches memory.
template <class... Arguments>
void start(const CudaDevice& gpu, GlobalIndex blocks, void (*function)(Arguments...),
           const std::type_identity_t<Arguments>&... arguments) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t shape{
      static_cast<unsigned>(blocks),    block_size, 0, gpu.stream(), &overlap,
      gpu.overlaps_launches() ? 1U : 0U};
  check(cudaLaunchKernelEx(&shape, function, arguments...));
}

__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

template <class Kernel>
__global__ void __launch_bounds__(block_size)
    run_items(const Kernel kernel, Index items, int shift, const int* skip) {
  wait_for_earlier_kernels();
  if (skip != nullptr && *skip != 0) return;
  const unsigned item = blockIdx.x * (block_size >> shift) + (threadIdx.x >> shift);
  if (item < static_cast<unsigned>(items)) run_item(prepared(kernel), item, own_lanes(shift));
}

/// The first thread gets the totals of the whole block.
template <class Result>
__device__ Result block_total(Result own) {
  __shared__ double of_warp[block_size / warp_size][Result::count];
  Result other;
  for (int step = warp_size / 2; step > 0; step /= 2) {
    for (int k = 0; k < Result::count; ++k) {
      other.value[k] = __shfl_xor_sync(whole_warp, own[k], step);
    }
    own.add(other);
  }
  if (threadIdx.x % warp_size == 0) {
    for (int k = 0; k < Result::count; ++k) of_warp[threadIdx.x / warp_size][k] = own[k];
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < block_size / warp_size; ++warp) {
      for (int k = 0; k < Result::count; ++k) other.value[k] = of_warp[warp][k];
      own.add(other);
    }
  }
  return own;
}

/// One with so few arguments reads a few vectors. It needs several items in flight, and many for
/// each reduction of a block.
template <class Kernel>
inline constexpr bool is_light = !UsesLanes<Kernel> && sizeof(Kernel) <= 32;

/// Each block reduces `chunk` adjacent items, and the last block to finish adds up all blocks.
template <class Kernel>
__global__ void __launch_bounds__(block_size)
    reduce_items(const Kernel kernel, Index items, unsigned chunk, int shift, const int* skip,
                 double* block_totals, unsigned* finished, double* result) {
  using Result = ResultOf<Kernel>;
  wait_for_earlier_kernels();
  if (skip != nullptr && *skip != 0) return;
  const Kernel own = prepared(kernel);
  const Lanes lanes = own_lanes(shift);
  const unsigned end = min((blockIdx.x + 1) * chunk, static_cast<unsigned>(items));
  Result sum;
  constexpr int unrolled = is_light<Kernel> ? 4 : 1;
#pragma unroll unrolled
  for (unsigned item = blockIdx.x * chunk + (threadIdx.x >> shift); item < end;
       item += block_size >> shift) {
    sum.add(run_item(own, item, lanes));
  }
  sum = block_total(sum);

  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    for (int k = 0; k < Result::count; ++k) block_totals[k * gridDim.x + blockIdx.x] = sum[k];
    __threadfence();
    is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  sum = Result{};
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < gridDim.x; block += block_size) {
    Result other;
    for (int k = 0; k < Result::count; ++k) {
      other.value[k] = __ldcg(block_totals + k * gridDim.x + block);
    }
    sum.add(other);
  }
  sum = block_total(sum);
  if (threadIdx.x == 0) {
    for (int k = 0; k < Result::count; ++k) result[k] = sum[k];
  }
}

template <class Kernel>
void launch(Device& device, Index items, const Kernel& kernel, int lanes) {
  const int shift = lane_shift<Kernel>(lanes);
  start(as_cuda(device), divide_up<GlobalIndex>(items, block_size >> shift), run_items<Kernel>,
        kernel, items, shift, device.skip_flag());
}

template <class Kernel>
void reduce(Device& device, Index items, const Kernel& kernel, double* result, int lanes) {
  static_assert(ResultOf<Kernel>::count <= most_totals);
  const CudaDevice& gpu = as_cuda(device);
  const int shift = lane_shift<Kernel>(lanes);
  const GlobalIndex pass = block_size >> shift;
  const GlobalIndex passes = larger<GlobalIndex>(1, divide_up<GlobalIndex>(items, pass));
  // A few passes a block pay for its reduction, once there are blocks enough to fill the GPU.
  const GlobalIndex worthwhile =
      smaller<GlobalIndex>(is_light<Kernel> ? 32 : 4, divide_up<GlobalIndex>(passes, 1024));
  const GlobalIndex each = larger(worthwhile, divide_up<GlobalIndex>(passes, most_reducing_blocks));
  start(gpu, divide_up(passes, each), reduce_items<Kernel>, kernel, items,
        static_cast<unsigned>(each * pass), shift, device.skip_flag(), gpu.block_totals(),
        gpu.finished_blocks(), result);
}

}  // namespace yoke::cuda
