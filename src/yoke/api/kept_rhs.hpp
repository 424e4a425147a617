#pragma once

#include <algorithm>
#include <vector>

#include "yoke/device/buffer.hpp"
#include "yoke/staging/caller_array.hpp"

namespace yoke {

/// A copy of a b that is also x, so that a solve which fails does not cost the caller b.
class KeptRhs {
 public:
  /// Copies nothing if x is another array.
  KeptRhs(const CallerArray& b, const CallerArray& x) : b_(b) {
    if (b.values != x.values || b.values == nullptr) return;
    const std::size_t size = static_cast<std::size_t>(b.rows) * b.columns;
    if (b.device == nullptr) {
      on_host_.assign(b.values, b.values + size);
    } else {
      on_device_ = Buffer<double>(*b.device, size);
      copy_values(*b.device, on_device_.data(), b.values, size);
      b.device->wait();
    }
  }

  void restore() const {
    std::ranges::copy(on_host_, b_.values);
    if (on_device_.size() == 0) return;
    copy_values(*b_.device, b_.values, on_device_.data(), on_device_.size());
    b_.device->wait();
  }

 private:
  CallerArray b_;
  std::vector<double> on_host_;
  Buffer<double> on_device_;
};

}  // namespace yoke
