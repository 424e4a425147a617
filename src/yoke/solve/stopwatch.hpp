#pragma once

#include <chrono>

#include "yoke/device/device.hpp"

namespace yoke {

class Stopwatch {
 public:
  explicit Stopwatch(Device& device) : device_(device) { device_.wait(); }

  /// Seconds since it was made, once the device has done all queued work.
  [[nodiscard]] double seconds() const {
    device_.wait();
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Device& device_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace yoke
