#pragma once

#include <atomic>
#include <limits>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A breadth-first search of one part, which leaves out the ghosts.
struct Search {
  static constexpr Index unreached = std::numeric_limits<Index>::max();
  Index rows;
  const Index* starts;
  const Index* column_of;
  Index* parent_of;  // The place in `order` of the first row that reached it.
  Index* order;
};

/// The largest score is that of the first of the shortest unreached rows that have neighbours.
/// In a mesh that is a corner, from which fronts are narrow.
struct ScoreSeeds {
  static constexpr double places = 0x1p31;
  static constexpr Index longest = 1 << 20;
  Search search;

  YOKE_KERNEL Totals<0, 1> operator()(Index i) const {
    const Index length = search.starts[i + 1] - search.starts[i];
    if (length < 2 || search.parent_of[i] != Search::unreached) return {};
    return {{larger(longest - length, 0) * places + (search.rows - i)}};
  }
};

struct PlantSeed {
  Search search;
  Index row;
  Index place;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    search.parent_of[row] = -1;
    search.order[place] = row;
  }
};

/// The minimum does not depend on who comes first, so the order is the same on every device.
struct ClaimNeighbours {
  Search search;
  Index first;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index place = first + item;
    const Index i = search.order[place];
    for (Index k = search.starts[i] + lanes.index; k < search.starts[i + 1]; k += lanes.count) {
      const Index j = search.column_of[k];
      if (j >= search.rows) continue;
#ifdef __CUDA_ARCH__
      atomicMin(search.parent_of + j, place);
#else
      const std::atomic_ref<Index> parent(search.parent_of[j]);
      Index seen = parent.load(std::memory_order_relaxed);
      while (place < seen && !parent.compare_exchange_weak(seen, place)) {
      }
#endif
    }
  }
};

/// Appends the rows that each row of a front has claimed. Without `next`, it only counts them.
struct ListChildren {
  Search search;
  Index first;
  Index* counts;
  Index* next = nullptr;

  YOKE_KERNEL void operator()(Index item) const {
    const Index i = search.order[first + item];
    const Index end = search.starts[i + 1];
    Index count = 0;
    YOKE_UNROLL_BY_FOUR
    for (Index k = search.starts[i]; k < end; ++k) {
      const Index j = load(search.column_of + k);
      if (j >= search.rows || load(search.parent_of + j) != first + item) continue;
      if (next != nullptr) next[counts[item] + count] = j;
      ++count;
    }
    if (next == nullptr) counts[item] = count;
  }
};

struct KeyByReversedPlace {
  const Index* order;
  Index reached;
  Index* keys;

  YOKE_KERNEL void operator()(Index place) const { keys[order[place]] = reached - 1 - place; }
};

}  // namespace yoke
