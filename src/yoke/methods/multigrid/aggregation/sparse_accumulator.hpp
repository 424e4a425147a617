#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Sums weights by key, for the few aggregates around one node. Keys keep the order of their
/// arrival, and any beyond the capacity are ignored.
template <class Key, class Weight>
struct SparseAccumulator {
  static constexpr int capacity = 24;
  int count = 0;
  Key keys[capacity];
  Weight weights[capacity];

  YOKE_KERNEL void add(Key key, Weight weight) {
#ifndef __CUDA_ARCH__
    if (add_by_hash(key, weight)) [[likely]]
      return;
#endif
    int k = 0;
    while (k < count && keys[k] != key) ++k;
    if (k < count) {
      weights[k] += weight;
    } else if (count < capacity) {
      keys[count] = key;
      weights[count++] = weight;
    }
  }

  /// The place of the heaviest from `first` on.
  [[nodiscard]] YOKE_KERNEL int heaviest(int first = 0) const {
    int best = first;
    for (int k = first + 1; k < count; ++k) best = weights[k] > weights[best] ? k : best;
    return best;
  }

  YOKE_KERNEL void swap(int a, int b) {
    const Key key = keys[a];
    const Weight weight = weights[a];
    keys[a] = keys[b], weights[a] = weights[b];
    keys[b] = key, weights[b] = weight;
  }

#ifndef __CUDA_ARCH__
 private:
  /// Avoids the linear search, whose end a CPU mispredicts. Returns false if another key has the
  /// same hash, or if there is no room.
  bool add_by_hash(Key key, Weight weight) {
    const unsigned hash = static_cast<std::uint32_t>(key) * 0x9e3779b9U >> 26;
    const int is_new = static_cast<int>(~hashes_ >> hash & 1U);
    const int k = place_of_[hash] + is_new * count;
    if (count == capacity) return false;
    keys[count] = key;
    weights[count] = 0;
    if (keys[k] != key) return false;
    weights[k] += weight;
    place_of_[hash] = k;
    hashes_ |= std::uint64_t{1} << hash;
    count += is_new;
    return true;
  }

  std::uint64_t hashes_ = 0;
  std::uint8_t place_of_[64] = {};
#endif
};

}  // namespace yoke
