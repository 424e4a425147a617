#pragma once

#include "yoke/device/device.hpp"

namespace yoke {

struct Speed {
  double bytes_per_second = 0;  // Read and written by a copying kernel.
  double launch_seconds = 0;
  double wait_seconds = 0;           // For reading one value back.
  double link_bytes_per_second = 0;  // To the host.
  /// Smaller kernels get only part of the speed, down to that of one of these.
  int threads = 1;
  bool is_cpu = false;
};

/// A measurement of a few hundredths of a second, kept in the folder `YOKE_CACHE_DIR` or else in
/// the user's cache. A cache that cannot be read or written only costs that time.
Speed speed_of(Device& device);

}  // namespace yoke
