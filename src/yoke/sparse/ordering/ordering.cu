#include <cooperative_groups.h>

#include "yoke/device/cuda_errors.cuh"
#include "yoke/device/cuda_launch.cuh"
#include "yoke/device/cuda_scan.cuh"
#include "yoke/sparse/ordering/ordering_kernels.hpp"

// A front takes the GPU a few microseconds, far less than a launch with a read-back. So one kernel
// goes through all fronts, and its blocks meet between the steps.
namespace yoke::cuda {
namespace {

/// A block's count, below the step that it is for.
using Tally = unsigned long long;

struct Shares {
  Index earlier;  // Of the blocks before this one.
  Index all;
};

/// Waits for the counts of all blocks. Unlike a barrier, that leaves the first cache as it is.
__device__ Shares exchange_counts(volatile Tally* of_blocks, int step, Index own) {
  __shared__ Shares shares;
  if (threadIdx.x == 0) of_blocks[blockIdx.x] = Tally(step) << 32 | Tally(own);
  if (threadIdx.x == 0) shares = {};
  __syncthreads();
  for (unsigned other = threadIdx.x; other < gridDim.x; other += blockDim.x) {
    Tally tally = of_blocks[other];
    while (tally >> 32 != Tally(step)) tally = of_blocks[other];
    atomicAdd(&shares.all, static_cast<Index>(tally));
    if (other < blockIdx.x) atomicAdd(&shares.earlier, static_cast<Index>(tally));
  }
  __syncthreads();
  return shares;
}

__global__ void __launch_bounds__(scanning_threads)
    advance_fronts(Search search, Front front, Index* counts, Tally* of_blocks, Front* result) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const auto blocks = static_cast<int>(gridDim.x);
  const auto block = static_cast<int>(blockIdx.x);
  const Lanes lanes = own_lanes(lowest_set_bit(Search::lanes));
  for (; front.begin < front.end && front.steps_left > 0; --front.steps_left) {
    const Index size = front.end - front.begin;
    const Index share = divide_up(size, blocks);
    const Index first = smaller(size, block * share);
    const Index end = smaller(size, first + share);
    const auto on_own_share = [&](const auto& kernel) {
      for (Index item = first + static_cast<Index>(threadIdx.x) / Search::lanes; item < end;
           item += scanning_threads / Search::lanes) {
        kernel(item, lanes);
      }
    };
    on_own_share(ClaimNeighbours{search, front.begin});
    grid.sync();
    on_own_share(ListChildren{search, front.begin, counts});
    const Index own = scan_in_block<Index>(counts + first, end - first);
    const Shares shares = exchange_counts(of_blocks, front.steps_left, own);
    Index* const next = search.order + front.end + shares.earlier;
    on_own_share(ListChildren{search, front.begin, counts, next});
    front.begin = front.end;
    front.end += shares.all;
    grid.sync();
  }
  if (grid.thread_rank() == 0) *result = front;
}

}  // namespace

Front advance_to_end(Device& device, const Search& search, Front front) {
  const CudaDevice& gpu = as_cuda(device);
  const Buffer<Index> counts(device, search.graph.nodes);
  const Buffer<Tally> of_blocks(device, gpu.multiprocessors());
  check(cudaMemsetAsync(of_blocks.data(), 0, of_blocks.size() * sizeof(Tally), gpu.stream()));
  const Readback<Front> result(device);
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  cudaLaunchConfig_t shape{static_cast<unsigned>(gpu.multiprocessors()),
                           scanning_threads,
                           0,
                           gpu.stream(),
                           &together,
                           1};
  const auto try_to_start = [&] {
    return cudaLaunchKernelEx(&shape, advance_fronts, search, front, counts.data(),
                              of_blocks.data(), result.data());
  };
  // MPS may grant a process only some of the multiprocessors.
  cudaError_t status = try_to_start();
  for (; !succeeded(status) && status == cudaErrorCooperativeLaunchTooLarge && shape.gridDim.x > 1;
       status = try_to_start()) {
    shape.gridDim.x /= 2;
  }
  check(status);
  return result.to_host()[0];
}

}  // namespace yoke::cuda
