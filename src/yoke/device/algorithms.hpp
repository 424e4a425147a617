#pragma once

#include "yoke/core/portable.hpp"
#include "yoke/device/buffer.hpp"

namespace yoke {

/// Turns the counts in all but the last place into starts, and returns their sum, which the last
/// place then holds. Throws ResourceError if that exceeds an Index.
Index counts_to_starts(Device& device, Buffer<Index>& counts);

/// Items sorted by key: those with key k are order[starts[k], starts[k + 1]), ascending.
struct Groups {
  Buffer<Index> starts;
  Buffer<Index> order;
};

/// Keys lie in [0, key_count).
Groups group_by_key(Device& device, const Index* keys, Index items, Index key_count);

/// Picks the rows that are not in [first, end). Negative numbers are no rows.
struct IsOutside {
  GlobalIndex first;
  GlobalIndex end;
  YOKE_KERNEL bool operator()(GlobalIndex row) const {
    return row >= end || (row >= 0 && row < first);
  }
};

/// Those of the `rows`, on the device, that `is_outside` picks: ascending, and each once. All are
/// below `total`.
Buffer<GlobalIndex> distinct_rows(Device& device, std::span<const GlobalIndex> rows,
                                  IsOutside is_outside, GlobalIndex total);

namespace cuda {
Buffer<GlobalIndex> distinct_rows(Device& device, std::span<const GlobalIndex> rows,
                                  IsOutside is_outside, GlobalIndex total);
GlobalIndex counts_to_starts(Device& device, Index* counts, Index items);
void group_by_key(Device& device, const Index* keys, Index items, Index key_count, Groups& groups);
}  // namespace cuda

}  // namespace yoke
