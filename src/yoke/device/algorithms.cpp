#include "yoke/device/algorithms.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <limits>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/device/launch.hpp"

namespace yoke {
namespace {

constexpr Index least_parallel_items = 1 << 15;

Index share_start(Index items, int share, int shares) {
  return static_cast<Index>(GlobalIndex{items} * share / shares);
}

GlobalIndex scan(Index* counts, Index items, int shares) {
  std::vector<GlobalIndex> sums(shares + 1);
#pragma omp parallel for num_threads(shares)
  for (int s = 0; s < shares; ++s) {
    sums[s + 1] = std::accumulate(counts + share_start(items, s, shares),
                                  counts + share_start(items, s + 1, shares), GlobalIndex{0});
  }
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
#pragma omp parallel for num_threads(shares)
  for (int s = 0; s < shares; ++s) {
    GlobalIndex sum = sums[s];
    const Index end = share_start(items, s + 1, shares);
    for (Index i = share_start(items, s, shares); i < end; ++i) {
      sum += std::exchange(counts[i], static_cast<Index>(sum));
    }
  }
  counts[items] = static_cast<Index>(sums.back());
  return sums.back();
}

/// A counting sort. Each share counts only the range of keys it holds, which for the columns of a
/// matrix is a narrow one.
void sort(const Index* keys, Index items, Index key_count, Index* starts, Index* order,
          int shares) {
  std::vector<Index> lowest(shares);
  std::vector<std::vector<Index>> places(shares);
#pragma omp parallel for num_threads(shares)
  for (int s = 0; s < shares; ++s) {
    const std::span own(keys + share_start(items, s, shares),
                        keys + share_start(items, s + 1, shares));
    if (own.empty()) continue;
    Index low = key_count;
    Index high = 0;
    for (const Index key : own) low = std::min(low, key), high = std::max(high, key);
    lowest[s] = low;
    places[s].resize(high - low + 1);
    for (const Index key : own) ++places[s][key - low];
  }
#pragma omp parallel for num_threads(shares)
  for (Index key = 0; key < key_count; ++key) {
    Index count = 0;
    for (int s = 0; s < shares; ++s) {
      const auto slot = static_cast<std::size_t>(key - lowest[s]);
      if (slot < places[s].size()) count += std::exchange(places[s][slot], count);
    }
    starts[key] = count;
  }
  scan(starts, key_count, shares);
#pragma omp parallel for num_threads(shares)
  for (int s = 0; s < shares; ++s) {
    const Index end = share_start(items, s + 1, shares);
    for (Index i = share_start(items, s, shares); i < end; ++i) {
      order[starts[keys[i]] + places[s][keys[i] - lowest[s]]++] = i;
    }
  }
}

/// The rows of a halo lie close together and repeat, so a bit for each is quicker than a sort.
void sort_distinct(std::vector<GlobalIndex>& rows) {
  constexpr int word_bits = 64;
  if (rows.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(rows);
  const std::size_t words = (highest - lowest) / word_bits + 1;
  if (words > 8 * rows.size()) {
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    return;
  }
  std::vector<std::uint64_t> marks(words);
  for (const GlobalIndex row : rows)
    marks[(row - lowest) / word_bits] |= std::uint64_t{1} << (row - lowest) % word_bits;
  rows.clear();
  for (GlobalIndex word = 0; word < std::ssize(marks); ++word) {
    for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1)
      rows.push_back(lowest + word * word_bits + std::countr_zero(bits));
  }
}

int shares_for(Device& device, Index items) {
  return items < least_parallel_items ? 1 : as_host(device).threads();
}

GlobalIndex scan_on(Device& device, Index* counts, Index items) {
  if constexpr (with_cuda) {
    if (device.kind() == DeviceKind::cuda) return cuda::counts_to_starts(device, counts, items);
  }
  GlobalIndex total = 0;
  as_host(device).run([&] { total = scan(counts, items, shares_for(device, items)); });
  device.wait();
  return total;
}

}  // namespace

Index counts_to_starts(Device& device, Buffer<Index>& counts) {
  const GlobalIndex total = scan_on(device, counts.data(), static_cast<Index>(counts.size() - 1));
  if (total > std::numeric_limits<Index>::max()) {
    throw ResourceError("a part would exceed 2^31 entries: raise placement.parts");
  }
  return static_cast<Index>(total);
}

Groups group_by_key(Device& device, const Index* keys, Index items, Index key_count) {
  Groups groups{Buffer<Index>(device, key_count + 1), Buffer<Index>(device, items)};
  if constexpr (with_cuda) {
    if (device.kind() == DeviceKind::cuda) {
      cuda::group_by_key(device, keys, items, key_count, groups);
      return groups;
    }
  }
  as_host(device).run([=, starts = groups.starts.data(), order = groups.order.data(),
                       shares = shares_for(device, items)] {
    sort(keys, items, key_count, starts, order, shares);
  });
  return groups;
}

Buffer<GlobalIndex> distinct_rows(Device& device, std::span<const GlobalIndex> rows,
                                  IsOutside is_outside, [[maybe_unused]] GlobalIndex total) {
  if (rows.empty()) return {};
  if constexpr (with_cuda) {
    if (device.kind() == DeviceKind::cuda)
      return cuda::distinct_rows(device, rows, is_outside, total);
  }
  std::vector<GlobalIndex> found;
  as_host(device).run([&] {
    std::ranges::copy_if(rows, std::back_inserter(found), is_outside);
    sort_distinct(found);
  });
  device.wait();
  Buffer<GlobalIndex> distinct(device, found.size());
  as_host(device).run(
      [to = distinct.data(), found = std::move(found)] { std::ranges::copy(found, to); });
  return distinct;
}

}  // namespace yoke
