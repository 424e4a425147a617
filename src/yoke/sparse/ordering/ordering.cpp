#include "yoke/sparse/ordering/ordering.hpp"

#include "yoke/parts/vector_kernels.hpp"
#include "yoke/sparse/ordering/ordering_kernels.hpp"

namespace yoke {
namespace {

// Looking for a seed is a pass over all rows.
constexpr int fronts_per_seed = 16;

/// Appends the front that follows order[begin, end), and returns its size.
Index advance(Device& device, const Search& search, Index begin, Index end) {
  Buffer<Index> counts(device, end - begin + 1);
  launch(device, end - begin, ClaimNeighbours{search, begin}, 16);
  launch(device, end - begin, ListChildren{search, begin, counts.data()});
  const Index children = counts_to_starts(device, counts);
  launch(device, end - begin, ListChildren{search, begin, counts.data(), search.order + end});
  return children;
}

}  // namespace

Buffer<Index> reverse_cuthill_mckee(const Pattern& pattern, int part) {
  Device& device = pattern.rows->device(part);
  const Index rows = pattern.rows->rows(part);
  const Buffer<Index> parent_of(device, rows);
  const Buffer<Index> order(device, rows);
  const Search search{rows, pattern.starts[part].data(), pattern.column_of[part].data(),
                      parent_of.data(), order.data()};
  launch(device, rows, Fill<Index>{parent_of.data(), Search::unreached});

  Index begin = 0;
  Index end = 0;
  for (auto fronts = static_cast<int>(64 + 4 * std::sqrt(rows)); fronts > 0 && end < rows;
       --fronts) {
    if (begin == end) {
      const double score = reduce_to_host(device, rows, ScoreSeeds{search})[0];
      if (score == 0) break;
      const Index seed = rows - static_cast<Index>(std::fmod(score, ScoreSeeds::places));
      launch(device, 1, PlantSeed{search, seed, end++});
      fronts -= fronts_per_seed;
    }
    const Index children = advance(device, search, begin, end);
    begin = std::exchange(end, end + children);
  }

  const Buffer<Index> keys(device, rows);
  launch(device, rows, Fill<Index>{keys.data(), end});
  launch(device, end, KeyByReversedPlace{order.data(), end, keys.data()});
  return group_by_key(device, keys.data(), rows, end + 1).order;
}

}  // namespace yoke
