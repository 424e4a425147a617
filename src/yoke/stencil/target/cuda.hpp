#pragma once

#include "yoke/stencil/printed/small_levels.hpp"

// Runs kernels on a GPU, in the blocks that `blocks_of` gives.
namespace yoke::stencil {

/// The threads of one block, which are whole warps.
struct Block {
  double* warp_sums;

  [[nodiscard]] __device__ int rank() const { return threadIdx.y * blockDim.x + threadIdx.x; }
  [[nodiscard]] __device__ int size() const { return blockDim.x * blockDim.y; }
  __device__ void wait() const { __syncthreads(); }

  /// All threads get the same bits.
  [[nodiscard]] __device__ double sum(double value) const {
    for (int distance = 16; distance > 0; distance /= 2) {
      value += __shfl_down_sync(0xffffffff, value, distance);
    }
    if (rank() % 32 == 0) warp_sums[rank() / 32] = value;
    __syncthreads();
    value = 0;
    for (int warp = 0; warp < size() / 32; ++warp) value += warp_sums[warp];
    __syncthreads();
    return value;
  }
};

__device__ inline Block this_block() {
  __shared__ double warp_sums[team_threads / 32];
  return {warp_sums};
}

__device__ inline Thread this_thread() {
  return {{static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
           static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y), static_cast<int>(blockIdx.z)},
          {static_cast<int>(gridDim.x * blockDim.x), static_cast<int>(gridDim.y * blockDim.y),
           static_cast<int>(gridDim.z)}};
}

template <class Body>
__device__ __forceinline__ void sweep(const Step& step, const Body& body) {
  visit_by_thread(step.box, step.colour, this_thread(), body);
}

template <class Body>
__device__ __forceinline__ void reduce(const Step& step, Sums* sums, const Body& body) {
  Sums own{};
  visit_by_thread(step.box, step.colour, this_thread(), [&](Point p) { own += body(p); });
  leave_sums(this_block(), own, (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x,
             gridDim.x * gridDim.y * gridDim.z, sums);
}

}  // namespace yoke::stencil
