#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "ranks/world.hpp"

namespace yoke {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Launch, FindsEveryTask) {
  const char* wanted = std::getenv("YOKE_EXPECTED_RANKS");
  if (wanted == nullptr) GTEST_SKIP() << "YOKE_EXPECTED_RANKS is not set";
  EXPECT_EQ(world()->size(), std::stoi(wanted));
}

TEST(Reduce, AddsTheFirstValuesAndTakesTheLargestOfTheRest) {
  Ranks& ranks = *world();
  const double own = ranks.rank() + 1;
  const double size = ranks.size();
  std::array values{own, 1.0, own, -own};
  ranks.reduce(values, 2);
  EXPECT_THAT(values, ElementsAre(size * (size + 1) / 2, size, size, -1));
}

TEST(Reduce, GivesAllRanksTheSameBits) {
  Ranks& ranks = *world();
  const double sum = ranks.sum(std::pow(-1e5 / 3, ranks.rank() % 3) / (ranks.rank() + 7));
  EXPECT_THAT(ranks.gather(sum), Each(sum));
}

TEST(Reduce, GathersInTheOrderOfTheRanks) {
  Ranks& ranks = *world();
  const std::vector<double> all = ranks.gather(-10.0 * ranks.rank());
  for (int rank = 0; rank < ranks.size(); ++rank) EXPECT_EQ(all.at(rank), -10 * rank);
}

/// Empty, or too long to be sent before its receiver asks for it.
std::vector<int> contents(int from, int to, int round) {
  return std::vector(std::size_t{50000} * ((from + to + round) % 3), 100 * round + 10 * from + to);
}

TEST(Post, DeliversEachLetterOnceAndBySender) {
  Ranks& ranks = *world();
  for (int round = 0; round < 6; ++round) {
    const auto writes = [&](int from, int to) { return round % 2 == 0 ? from < to : from != to; };
    std::vector<Letter> letters;
    std::vector<int> wanted_senders;
    for (int other = 0; other < ranks.size(); ++other) {
      if (writes(other, ranks.rank())) wanted_senders.push_back(other);
      if (!writes(ranks.rank(), other)) continue;
      letters.push_back({ranks.rank(), other});
      letters.back().put(contents(ranks.rank(), other, round));
    }
    std::vector<int> senders;
    for (Letter& letter : ranks.post(std::move(letters))) {
      senders.push_back(letter.from);
      EXPECT_EQ(letter.take<int>(), contents(letter.from, ranks.rank(), round));
    }
    EXPECT_EQ(senders, wanted_senders);
  }
}

}  // namespace
}  // namespace yoke
