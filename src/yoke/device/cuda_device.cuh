#pragma once

#include <cuda_runtime.h>

#include "yoke/device/device.hpp"

namespace yoke::cuda {

/// Throws ResourceError.
void check(cudaError_t status);

class CudaDevice final : public Device {
 public:
  static constexpr int most_reducing_blocks = 8192;
  static constexpr int most_totals = 16;

  explicit CudaDevice(int ordinal);
  ~CudaDevice() override;

  [[nodiscard]] std::string model() const override { return model_; }
  Device& staging() override { return *staging_; }

  /// A process may drive several GPUs, so each call first makes this one current.
  void select() const { cudaSetDevice(ordinal_); }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  // Scratch of reductions: each block's totals, and how many blocks have finished.
  [[nodiscard]] double* block_totals() const { return block_totals_; }
  [[nodiscard]] unsigned* finished_blocks() const { return finished_blocks_; }

 private:
  [[nodiscard]] std::int64_t unused_bytes() const override;
  void* do_allocate(std::size_t bytes) override;
  void do_release(void* memory, std::size_t bytes) override;
  void do_copy(void* to, const void* from, std::size_t bytes, Direction direction) override;
  void do_wait() override;

  int ordinal_;
  std::string model_;
  std::unique_ptr<Device> staging_;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  int multiprocessors_ = 0;
  double* block_totals_ = nullptr;
  unsigned* finished_blocks_ = nullptr;
  void* pinned_ = nullptr;
};

inline CudaDevice& as_cuda(Device& device) {
  auto& gpu = static_cast<CudaDevice&>(device);
  gpu.select();
  return gpu;
}

}  // namespace yoke::cuda
