#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "yoke/stencil/printed/shape.hpp"
#include "yoke/stencil/runtime/machine.hpp"

namespace yoke::stencil {

cudaError_t launch(Kernel kernel, dim3 groups, dim3 threads, void** arguments);

/// The first GPU that CUDA_VISIBLE_DEVICES leaves. Its errors are std::runtime_error.
class TargetMachine final : public Machine {
 public:
  static constexpr int small_level = small_level_on_gpu;

  TargetMachine() { check(cudaGetDeviceProperties(&properties_, 0)); }
  ~TargetMachine() override {
    for (void* buffer : buffers_) cudaFree(buffer);
  }

  [[nodiscard]] std::string name() const { return properties_.name; }
  [[nodiscard]] bool is_gpu() const { return true; }

  Field allocate(std::size_t bytes) override {
    check(cudaMalloc(&buffers_.emplace_back(), bytes));
    check(cudaMemset(buffers_.back(), 0, bytes));
    return {static_cast<int>(buffers_.size()) - 1, 0};
  }

  void write(Field to, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(address_of(to, buffers_.data()), from, bytes, cudaMemcpyHostToDevice));
  }

  void read(void* to, Field from, std::size_t bytes) override {
    check(cudaMemcpy(to, address_of(from, buffers_.data()), bytes, cudaMemcpyDeviceToHost));
  }

  void run(const std::vector<Step>& steps) override {
    for (const Step& step : steps) {
      const auto [groups, threads] = blocks_of(step, colours);
      KernelArguments arguments(step, buffers_.data());
      check(launch(step.kernel, dim3(groups[0], groups[1], groups[2]), dim3(threads[0], threads[1]),
                   arguments.addresses()));
    }
  }

 private:
  static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

  cudaDeviceProp properties_{};
  std::vector<void*> buffers_;
};

}  // namespace yoke::stencil
