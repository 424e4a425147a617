#include "yoke/device/arena.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

namespace yoke {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20;

TEST(Arena, KeepsALargeGapForALargeBlock) {
  Arena arena;
  void* const large = arena.take(8 * megabyte);
  ASSERT_NE(arena.take(megabyte), nullptr);
  void* const small = arena.take(2 * megabyte);
  ASSERT_NE(arena.take(megabyte), nullptr);
  arena.give_back(large, 8 * megabyte);
  arena.give_back(small, 2 * megabyte);

  EXPECT_EQ(arena.take(2 * megabyte), small);
  EXPECT_EQ(arena.take(8 * megabyte), large);
}

TEST(Arena, NeverHandsOutBlocksThatOverlap) {
  Arena arena;
  std::mt19937 random(1);
  std::vector<std::span<char>> blocks;
  for (int step = 0; step < 1000; ++step) {
    if (blocks.size() > random() % 32) {
      std::swap(blocks[random() % blocks.size()], blocks.back());
      arena.give_back(blocks.back().data(), blocks.back().size());
      blocks.pop_back();
      continue;
    }
    // Together they fill several chunks.
    const std::size_t bytes = megabyte + random() % (64 * megabyte);
    const std::span block(static_cast<char*>(arena.take(bytes)), bytes);
    ASSERT_NE(block.data(), nullptr);
    ASSERT_TRUE(std::ranges::all_of(blocks, [&](std::span<char> other) {
      return other.end() <= block.begin() || block.end() <= other.begin();
    }));
    blocks.push_back(block);
  }
}

}  // namespace
}  // namespace yoke
