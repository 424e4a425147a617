#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "yoke/core/index.hpp"
#include "yoke/core/portable.hpp"

// A rank's rows may have global columns past 2^31. They are stored in 32 bits all the same: the
// columns are cut into pages, and only the pages that those rows touch are counted.
namespace yoke {

inline constexpr GlobalIndex most_unpaged_columns = std::numeric_limits<Index>::max();

/// Takes a stored column to its global number. The two ascend together.
struct ColumnPages {
  /// Every block size divides it, so that blocks show in stored columns too.
  static constexpr Index size = 840;
  const GlobalIndex* pages = nullptr;  // Null if the numbers are the same.

  YOKE_KERNEL GlobalIndex operator()(Index stored) const {
    return pages == nullptr ? stored : pages[stored / size] * size + stored % size;
  }
};

struct PagedColumns {
  std::vector<Index> stored;
  std::vector<GlobalIndex> pages;
};

/// Of the columns global(k) of some entries. Throws ResourceError if they touch too many pages.
PagedColumns page_columns(GlobalIndex entries,
                          const std::function<GlobalIndex(GlobalIndex)>& global);

/// The columns of some entries of a matrix that has `total` columns, in pages if that needs them.
PagedColumns stored_columns(std::span<const GlobalIndex> columns, GlobalIndex total);

}  // namespace yoke
