#pragma once

#include "yoke/device/algorithms.hpp"
#include "yoke/device/launch.hpp"

namespace yoke {

template <class Test>
struct MarkChosen {
  Test test;
  Index* marks;
  YOKE_KERNEL void operator()(Index i) const { marks[i] = test(i) ? 1 : 0; }
};

struct ListChosen {
  const Index* places;
  Index* chosen;
  YOKE_KERNEL void operator()(Index i) const {
    if (places[i + 1] > places[i]) chosen[places[i]] = i;
  }
};

/// The items that pass the test, ascending.
template <class Test>
Buffer<Index> select(Device& device, Index items, const Test& test) {
  Buffer<Index> marks(device, items + 1);
  launch(device, items, MarkChosen<Test>{test, marks.data()});
  Buffer<Index> chosen(device, counts_to_starts(device, marks));
  launch(device, items, ListChosen{marks.data(), chosen.data()});
  return chosen;
}

template <class T>
Index count_of(const Buffer<T>& buffer) {
  return static_cast<Index>(buffer.size());
}

}  // namespace yoke
