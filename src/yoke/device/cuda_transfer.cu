#include <algorithm>
#include <cstring>

#include "yoke/device/cuda_transfer.cuh"

namespace yoke::cuda {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{4} << 20;
constexpr int most_copiers = 8;  // More do not outrun the link.

void copy_in_parallel(char* to, const char* from, std::size_t bytes, int threads) {
  const int shares = std::min(threads, most_copiers);
#pragma omp parallel for num_threads(threads)
  for (int k = 0; k < shares; ++k) {
    const std::size_t begin = bytes * k / shares;
    std::memcpy(to + begin, from + begin, bytes * (k + 1) / shares - begin);
  }
}

/// The buffer for the chunk that starts at `offset`.
Relay& relay_for(Queue& queue, std::size_t offset) {
  Relay& relay = queue.relays[offset / chunk_bytes % 2];
  if (relay.done == nullptr) check(cudaEventCreateWithFlags(&relay.done, cudaEventDisableTiming));
  if (relay.memory == nullptr) check(cudaMallocHost(&relay.memory, chunk_bytes));
  return relay;
}

}  // namespace

bool gains_by_relay(const void* host, std::size_t bytes, int threads) {
  if (bytes < chunk_bytes / 4 || threads == 1) return false;
  cudaPointerAttributes memory{};
  check(cudaPointerGetAttributes(&memory, host));
  return memory.type == cudaMemoryTypeUnregistered;
}

void relay_to_device(Queue& queue, void* to, const void* from, std::size_t bytes, int threads) {
  for (std::size_t offset = 0; offset < bytes; offset += chunk_bytes) {
    const std::size_t size = std::min(chunk_bytes, bytes - offset);
    const Relay& relay = relay_for(queue, offset);
    check(cudaEventSynchronize(relay.done));
    copy_in_parallel(relay.memory, static_cast<const char*>(from) + offset, size, threads);
    check(cudaMemcpyAsync(static_cast<char*>(to) + offset, relay.memory, size,
                          cudaMemcpyHostToDevice, queue.stream));
    check(cudaEventRecord(relay.done, queue.stream));
  }
}

void relay_to_host(Queue& queue, void* to, const void* from, std::size_t bytes, int threads) {
  const auto fetch = [&](std::size_t offset) {
    const Relay& relay = relay_for(queue, offset);
    check(cudaMemcpyAsync(relay.memory, static_cast<const char*>(from) + offset,
                          std::min(chunk_bytes, bytes - offset), cudaMemcpyDeviceToHost,
                          queue.stream));
    check(cudaEventRecord(relay.done, queue.stream));
  };
  fetch(0);
  for (std::size_t offset = 0; offset < bytes; offset += chunk_bytes) {
    if (offset + chunk_bytes < bytes) fetch(offset + chunk_bytes);
    const Relay& relay = relay_for(queue, offset);
    check(cudaEventSynchronize(relay.done));
    copy_in_parallel(static_cast<char*>(to) + offset, relay.memory,
                     std::min(chunk_bytes, bytes - offset), threads);
  }
}

}  // namespace yoke::cuda
