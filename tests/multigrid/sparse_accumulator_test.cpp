#include "yoke/methods/multigrid/aggregation/sparse_accumulator.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace yoke {
namespace {

TEST(SparseAccumulator, SumsTheFirstKeysInTheOrderOfTheirArrival) {
  using Accumulator = SparseAccumulator<GlobalIndex, int>;
  for (int seed = 1; seed <= 200; ++seed) {
    std::mt19937 random(seed);
    Accumulator sums;
    std::vector<GlobalIndex> keys;
    std::vector<int> weights;
    for (int weight = 1; weight < 60; ++weight) {
      // Keys that differ only in their high bits have the same hash.
      const auto key = static_cast<GlobalIndex>(random() % (1 + seed / 8) + (random() % 2 << 32));
      sums.add(key, weight);
      const auto place = std::find(keys.begin(), keys.end(), key) - keys.begin();
      if (place == std::ssize(keys)) keys.push_back(key), weights.push_back(0);
      weights[place] += weight;
    }
    const auto kept = std::min<std::size_t>(keys.size(), Accumulator::capacity);
    keys.resize(kept), weights.resize(kept);
    EXPECT_EQ(std::vector(sums.keys, sums.keys + sums.count), keys);
    EXPECT_EQ(std::vector(sums.weights, sums.weights + sums.count), weights);
  }
}

}  // namespace
}  // namespace yoke
