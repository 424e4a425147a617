#pragma once

#include <string>

#include "yoke/stencil/runtime/step.hpp"

// Compiles kernels, or finds them in the cache. Both throw ResourceError if there is no compiler.
namespace yoke::stencil {

using RunSteps = void (*)(const Step* steps, int count, void* const* buffers, int threads);

/// With the compiler that CXX names, or else `c++`. The code stays loaded for good.
RunSteps compile_for_cpu(const std::string& source);

/// With NVRTC, to a binary for a compute capability such as 90, or to PTX, which the driver
/// finishes, if NVRTC does not know that capability. That needs no GPU.
std::string compile_for_gpu(const std::string& source, int capability);

}  // namespace yoke::stencil
