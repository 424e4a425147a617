#pragma once

#include "yoke/api/given.hpp"

namespace yoke {

/// An index that is not in [0, most] becomes -1.
struct NarrowIndex {
  GivenIndices from;
  Index most;
  Index* to;

  YOKE_KERNEL void operator()(Index k) const {
    const GlobalIndex index = from[k];
    to[k] = index <= most ? static_cast<Index>(index) : -1;
  }
};

struct CountOtherIndices {
  GivenIndices given;
  const Index* stored;

  YOKE_KERNEL Totals<1> operator()(Index k) const { return {{given[k] != stored[k] ? 1.0 : 0.0}}; }
};

/// Counts what keeps narrowed indices from being rows with ascending columns.
struct CountDisorder {
  Index rows;
  Index entries;
  const Index* starts;
  const Index* column_of;

  YOKE_KERNEL Totals<1> operator()(Index row, Lanes lanes) const {
    const Index begin = starts[row];
    const Index end = starts[row + 1];
    if (begin < 0 || end < begin || (row == 0 && begin != 0) ||
        (row == rows - 1 && end != entries)) {
      return {{1}};
    }
    int faults = 0;
    for (Index k = begin + lanes.index; k < end; k += lanes.count) {
      faults += column_of[k] <= (k > begin ? column_of[k - 1] : -1) ? 1 : 0;
    }
    return {{1.0 * faults}};
  }
};

struct CountNotFinite {
  const double* values;

  YOKE_KERNEL Totals<1> operator()(Index k) const {
    return {{std::isfinite(values[k]) ? 0.0 : 1.0}};
  }
};

}  // namespace yoke
