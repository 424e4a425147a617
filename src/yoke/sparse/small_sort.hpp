#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "yoke/core/index.hpp"

namespace yoke {

/// Calls visit(number, place, rank) for each of some distinct numbers, which it may overwrite.
/// Counting each one's rank has no branch, and beats a sort on the rows of most matrices.
template <class Visit>
void for_each_rank(std::span<const Index> numbers, const Visit& visit) {
  constexpr int most_counted = 160;
  const auto count = static_cast<Index>(numbers.size());
  if (count > most_counted) {
    std::vector<std::pair<Index, Index>> sorted(count);
    for (Index k = 0; k < count; ++k) sorted[k] = {numbers[k], k};
    std::sort(sorted.begin(), sorted.end());
    for (Index k = 0; k < count; ++k) visit(sorted[k].first, sorted[k].second, k);
    return;
  }
  constexpr int group = 8;
  Index given[most_counted + group];
  std::fill_n(std::copy(numbers.begin(), numbers.end(), given), group, 0);
  using Four = Index __attribute__((vector_size(4 * sizeof(Index))));
  for (int first = 0; first < count; first += group) {
    Four own[2];
    std::memcpy(own, given + first, sizeof own);
    Four ranks[2] = {};
    for (int other = 0; other < count; ++other) {
      ranks[0] -= own[0] > given[other];
      ranks[1] -= own[1] > given[other];
    }
    for (int g = 0; g < std::min(group, count - first); ++g)
      visit(given[first + g], first + g, ranks[g / 4][g % 4]);
  }
}

}  // namespace yoke
