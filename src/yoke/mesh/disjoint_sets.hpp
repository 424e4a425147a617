#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "yoke/core/index.hpp"

namespace yoke {

/// Union-find. A set is known by its lowest item.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t items) : leader_(items) {
    std::iota(leader_.begin(), leader_.end(), 0);
  }

  Index lowest(Index item) {
    while (leader_[item] != item) item = leader_[item] = leader_[leader_[item]];
    return item;
  }
  void join(Index one, Index other) {
    const Index first = lowest(one);
    const Index second = lowest(other);
    leader_[std::max(first, second)] = std::min(first, second);
  }
  std::vector<Index> lowest_of_each() {
    for (Index item = 0; item < std::ssize(leader_); ++item) leader_[item] = lowest(item);
    return leader_;
  }

 private:
  std::vector<Index> leader_;
};

}  // namespace yoke
