#pragma once

#include "yoke/device/cuda_process.cuh"

// The driver moves ordinary host memory through its pinned buffers on one thread, at a fraction of
// the link's speed. These use several, and fill one buffer while the other is under way.
namespace yoke::cuda {

/// Whether a copy between this host memory and a GPU gains by them.
bool gains_by_relay(const void* host, std::size_t bytes, int threads);

/// The host's memory is free again on return.
void relay_to_device(Queue& queue, void* to, const void* from, std::size_t bytes, int threads);
/// Complete on return.
void relay_to_host(Queue& queue, void* to, const void* from, std::size_t bytes, int threads);

}  // namespace yoke::cuda
