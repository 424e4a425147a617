#include "yoke/device/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "yoke/core/host_memory.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke {
namespace {

constexpr std::size_t least_chunk = std::size_t{1} << 28;

// Odd sizes keep arrays that are read side by side off each other's cache sets.
std::size_t padded(std::size_t bytes) {
  return (divide_up<std::size_t>(bytes, 4096) | 1) * 4096 + 192;
}

}  // namespace

Arena::~Arena() {
  for (const auto& [start, bytes] : chunks_) std::free(start);
}

void* Arena::take(std::size_t bytes) {
  bytes = padded(bytes);
  auto range = best_fit(bytes);
  if (range == unused_.end()) range = grow(bytes);
  if (range == unused_.end() || !reach(range->first, bytes)) return nullptr;
  const auto [start, length] = *range;
  unused_.erase(range);
  if (length > bytes) unused_.emplace(start + bytes, length - bytes);
  return start;
}

Arena::Ranges::iterator Arena::best_fit(std::size_t bytes) {
  const auto best = std::ranges::min_element(unused_, {}, [&](const auto& range) {
    return std::tuple(range.second < bytes, fresh_bytes(range.first, bytes), range.second);
  });
  return best != unused_.end() && best->second >= bytes ? best : unused_.end();
}

std::size_t Arena::fresh_bytes(char* start, std::size_t bytes) const {
  const auto& [chunk, reached] = *std::prev(reached_.upper_bound(start));
  return std::max(reached, start - chunk + bytes) - reached;
}

bool Arena::reach(char* start, std::size_t bytes) {
  const std::size_t fresh = fresh_bytes(start, bytes);
  if (fresh > 0 && !has_room_for(fresh)) return false;
  std::prev(reached_.upper_bound(start))->second += fresh;
  return true;
}

void Arena::give_back(void* block, std::size_t bytes) {
  auto range = unused_.emplace(static_cast<char*>(block), padded(bytes)).first;
  const auto join_next = [&](Ranges::iterator first) {
    const auto next = std::next(first);
    if (next == unused_.end() || first->first + first->second != next->first) return;
    if (chunks_.contains(next->first)) return;
    first->second += next->second;
    unused_.erase(next);
  };
  join_next(range);
  if (range != unused_.begin()) join_next(std::prev(range));
}

Arena::Ranges::iterator Arena::grow(std::size_t bytes) {
  // Chunks that are wholly unused were too small, and would only add to the peak.
  std::erase_if(chunks_, [&](const auto& chunk) {
    const auto range = unused_.find(chunk.first);
    if (range == unused_.end() || range->second != chunk.second) return false;
    unused_.erase(range);
    reached_.erase(chunk.first);
    std::free(chunk.first);
    return true;
  });
  // Under `ulimit -v`, the unused end of a chunk counts too.
  const auto least = std::min<std::size_t>(least_chunk, process_memory_bytes() / 32);
  bytes = divide_up(std::max(bytes, least), granule) * granule;
  auto* start = static_cast<char*>(std::aligned_alloc(granule, bytes));
  if (start == nullptr) return unused_.end();
#ifdef MADV_HUGEPAGE
  madvise(start, bytes, MADV_HUGEPAGE);
#endif
  chunks_.emplace(start, bytes);
  reached_.emplace(start, 0);
  return unused_.emplace(start, bytes).first;
}

}  // namespace yoke
