#include "yoke/parts/layout.hpp"

#include <algorithm>
#include <limits>

#include "yoke/core/error.hpp"

namespace yoke {

Layout::Layout(std::vector<Device*> devices, const std::vector<Index>& rows)
    : devices_(std::move(devices)) {
  for (const Index count : rows) starts_.push_back(starts_.back() + count);
}

int Layout::owner(GlobalIndex row) const {
  return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end(), row) - starts_.begin()) -
         1;
}

LayoutPtr Layout::with_rows(const std::vector<Index>& rows) const {
  return std::make_shared<Layout>(devices_, rows);
}

LayoutPtr Layout::widened(int width) const {
  std::vector<Index> counts(parts());
  for (int p = 0; p < parts(); ++p) {
    if (rows(p) > std::numeric_limits<Index>::max() / width) {
      throw ResourceError("a part would exceed 2^31 values: raise placement.parts");
    }
    counts[p] = rows(p) * width;
  }
  return with_rows(counts);
}

LayoutPtr Layout::narrowed(int width) const {
  std::vector<Index> counts(parts());
  for (int p = 0; p < parts(); ++p) counts[p] = rows(p) / width;
  return with_rows(counts);
}

bool Layout::divides_into(int width) const {
  return std::all_of(starts_.begin(), starts_.end(),
                     [&](GlobalIndex start) { return start % width == 0; });
}

void Layout::wait() const {
  for (Device* device : devices_) device->wait();
}

}  // namespace yoke
