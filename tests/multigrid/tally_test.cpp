#include "yoke/methods/multigrid/tally.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace yoke {
namespace {

TEST(Tally, SumsTheFirstKeysInTheOrderOfTheirArrival) {
  using Counter = Tally<GlobalIndex, int>;
  for (int seed = 1; seed <= 200; ++seed) {
    std::mt19937 random(seed);
    Counter tally;
    std::vector<GlobalIndex> keys;
    std::vector<int> weights;
    for (int weight = 1; weight < 60; ++weight) {
      // Keys that differ only in their high bits have the same hash.
      const auto key = static_cast<GlobalIndex>(random() % (1 + seed / 8) + (random() % 2 << 32));
      tally.add(key, weight);
      const auto place = std::find(keys.begin(), keys.end(), key) - keys.begin();
      if (place == std::ssize(keys)) keys.push_back(key), weights.push_back(0);
      weights[place] += weight;
    }
    const auto kept = std::min<std::size_t>(keys.size(), Counter::capacity);
    keys.resize(kept), weights.resize(kept);
    EXPECT_EQ(std::vector(tally.keys, tally.keys + tally.count), keys);
    EXPECT_EQ(std::vector(tally.weights, tally.weights + tally.count), weights);
  }
}

}  // namespace
}  // namespace yoke
