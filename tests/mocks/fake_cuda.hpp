#pragma once

// A CUDA runtime whose memory is the host's and whose kernels do nothing. The environment variable
// FAKE_GPUS lists the state of each GPU, with commas between, and may change between calls:
//   working, no_pools
//   exclusive    another process holds it
//   full         there is no room to start it
//   nearly_full  it starts, with 40 MiB free
//   too_old      the binary has no code for it
//   breaking     it starts and can be measured, but the first upload fails
// Or it is `no_driver` or `old_driver`.
namespace fake_cuda {

enum class Memory { other, pinned, pool, plain };

/// Of the block that starts there.
Memory kind_of(const void* block);

}  // namespace fake_cuda
