#pragma once

#include <memory>
#include <vector>

#include "yoke/device/launch.hpp"

namespace yoke {

class Layout;
using LayoutPtr = std::shared_ptr<const Layout>;

/// Which consecutive rows each part owns, and the device that it lives on.
class Layout {
 public:
  Layout(std::vector<Device*> devices, const std::vector<Index>& rows);

  [[nodiscard]] int parts() const { return static_cast<int>(devices_.size()); }
  [[nodiscard]] Device& device(int part) const { return *devices_[part]; }
  [[nodiscard]] GlobalIndex first(int part) const { return starts_[part]; }
  [[nodiscard]] Index rows(int part) const {
    return static_cast<Index>(starts_[part + 1] - starts_[part]);
  }
  [[nodiscard]] GlobalIndex total() const { return starts_.back(); }
  [[nodiscard]] int owner(GlobalIndex row) const;
  [[nodiscard]] bool owns(int part, GlobalIndex row) const {
    return row >= starts_[part] && row < starts_[part + 1];
  }

  /// Other rows on the same devices.
  [[nodiscard]] LayoutPtr with_rows(const std::vector<Index>& rows) const;
  /// Each row becomes `width` rows.
  [[nodiscard]] LayoutPtr widened(int width) const;
  /// Each `width` rows become one. Needs `divides_into(width)`.
  [[nodiscard]] LayoutPtr narrowed(int width) const;
  [[nodiscard]] bool divides_into(int width) const;

  void wait() const;

 private:
  std::vector<Device*> devices_;
  std::vector<GlobalIndex> starts_{0};
};

/// Runs the kernel `make(part)` on the rows of each part.
template <class MakeKernel>
void for_each_row(const Layout& layout, const MakeKernel& make, int lanes = 1) {
  for (int p = 0; p < layout.parts(); ++p) launch(layout.device(p), layout.rows(p), make(p), lanes);
}

/// As `for_each_row`, and brings the totals over all parts to the host.
template <class MakeKernel>
auto total_over_rows(const Layout& layout, const MakeKernel& make, int lanes = 1) {
  ResultOf<decltype(make(0))> totals;
  for (int p = 0; p < layout.parts(); ++p) {
    totals.add(reduce_to_host(layout.device(p), layout.rows(p), make(p), lanes));
  }
  return totals;
}

}  // namespace yoke
// TEMPORARY
#include <chrono>
namespace yoke {
inline void trace(const Layout& layout, int depth, const char* what) {
  static const int on = knob("TRACE", 0);
  if (!on) return;
  static auto last = std::chrono::steady_clock::now();
  layout.wait();
  const auto now = std::chrono::steady_clock::now();
  printf("  T %d %-12s %8.2f ms  held %ld peak %ld\n", depth, what, std::chrono::duration<double, std::milli>(now - last).count(), layout.device(0).counters().bytes_held >> 20, layout.device(0).counters().peak_bytes >> 20);
  last = std::chrono::steady_clock::now();
}
}
