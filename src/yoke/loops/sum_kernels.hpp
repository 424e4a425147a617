#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Gives each target the sum of its sources, in their order.
template <class T>
struct AddUp {
  int components;
  const Index* starts;
  const Index* sources;  // Null if they are consecutive.
  const T* from;
  T* to;

  YOKE_KERNEL void operator()(Index target) const {
    int done = 0;
    for (; done + 3 <= components; done += 3) add<3>(target, done);
    for (; done < components; ++done) add<1>(target, done);
  }

 private:
  template <int Count>
  YOKE_KERNEL void add(Index target, int first) const {
    T sums[Count] = {};
    for (Index k = starts[target], end = starts[target + 1]; k < end; ++k) {
      const T* source =
          from + GlobalIndex{sources != nullptr ? sources[k] : k} * components + first;
      for (int c = 0; c < Count; ++c) sums[c] += source[c];
    }
    for (int c = 0; c < Count; ++c) to[GlobalIndex{target} * components + first + c] = sums[c];
  }
};

struct ClearWords {
  std::uint32_t* words;
  YOKE_KERNEL void operator()(Index k) const { words[k] = 0; }
};

}  // namespace yoke
