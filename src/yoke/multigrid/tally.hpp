#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Sums weights for the few aggregates around one node. Any beyond its capacity are ignored.
template <class Key, class Weight>
struct Tally {
  static constexpr int capacity = 24;
  int count = 0;
  Key keys[capacity];
  Weight weights[capacity];

  YOKE_KERNEL void add(Key key, Weight weight) {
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
};

}  // namespace yoke
