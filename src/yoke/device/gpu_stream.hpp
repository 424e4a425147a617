#pragma once

#include "yoke/device/device.hpp"

namespace yoke::cuda {

/// Makes the GPU current, and returns the stream of its queue.
void* stream_of(Device& device);

}  // namespace yoke::cuda
