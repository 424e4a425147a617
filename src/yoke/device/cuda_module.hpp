#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "yoke/device/device.hpp"

// Kernels that were compiled while the program runs. Only a build with CUDA defines these, and each
// device must be a GPU. Errors are ResourceError.
namespace yoke::cuda {

/// Such as 90.
int capability_of(Device& device);

void clear(Device& device, void* memory, std::size_t bytes);

class Module {
 public:
  Module(Device& device, const std::string& binary);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] void* function(const std::string& name) const;
  /// `arguments` has the address of each.
  void launch(void* function, std::array<int, 3> groups, std::array<int, 2> threads,
              void** arguments) const;

 private:
  Device& device_;
  void* module_ = nullptr;
};

}  // namespace yoke::cuda
