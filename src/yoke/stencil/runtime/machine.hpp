#pragma once

#include <cstddef>
#include <vector>

#include "yoke/stencil/runtime/step.hpp"

namespace yoke::stencil {

// Levels of up to so many unknowns are done in one kernel, by one thread or one group of threads.
inline constexpr int small_level_on_cpu = 5000;
inline constexpr int small_level_on_gpu = 5000;
inline constexpr int small_level_on_sycl_cpu = 40000;

inline void* address_of(Field field, void* const* buffers) {
  return static_cast<char*>(buffers[field.buffer]) + field.offset;
}

/// A step and then its fields, as CUDA's launches take them.
class KernelArguments {
 public:
  KernelArguments(const Step& step, void* const* buffers) : step_(step) {
    for (int n = 0; n < step.field_count; ++n) fields_[n] = address_of(step.fields[n], buffers);
  }

  void** addresses() {
    addresses_[0] = &step_;
    for (int n = 0; n < most_fields; ++n) addresses_[1 + n] = &fields_[n];
    return addresses_;
  }

 private:
  Step step_;
  void* fields_[most_fields] = {};
  void* addresses_[1 + most_fields] = {};
};

/// A device with the kernels of one stencil. Work runs in order, but perhaps only at a `read`.
class Machine {
 public:
  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// A buffer of zeros, which lives as long as the machine.
  virtual Field allocate(std::size_t bytes) = 0;
  virtual void write(Field to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, Field from, std::size_t bytes) = 0;
  virtual void run(const std::vector<Step>& steps) = 0;
};

}  // namespace yoke::stencil
