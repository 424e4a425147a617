#pragma once

#include <functional>
#include <memory>

#include "yoke/device/device.hpp"
#include "yoke/stencil/design.hpp"
#include "yoke/stencil/runtime/machine.hpp"

namespace yoke::stencil {

/// Each machine starts empty, and all share the kernels.
using MakeMachine = std::function<std::unique_ptr<Machine>()>;

/// Compiles a design's kernels for one of Yoke's devices: as CUDA for a GPU, and else as OpenMP.
/// Throws ResourceError.
MakeMachine compile_for(Device& device, const Design& design);

}  // namespace yoke::stencil
