#pragma once

#include <chrono>
#include <utility>

#include "yoke/parts/layout.hpp"

namespace yoke {

/// Wall-clock time. With a layout, it is read once the layout's devices have done their work.
class Stopwatch {
 public:
  Stopwatch() = default;
  explicit Stopwatch(const Layout& layout) { lap(layout); }

  /// Seconds since the start or the last lap.
  double lap() {
    const Clock::time_point before = std::exchange(start_, Clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }
  double lap(const Layout& layout) {
    layout.wait();
    return lap();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace yoke
