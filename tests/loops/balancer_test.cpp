#include "yoke/loops/balancer.hpp"

#include <gtest/gtest.h>

namespace yoke {
namespace {

using Parts = std::vector<int>;

/// Workers with true speeds, under a balancer that only sees their times.
struct Team {
  explicit Team(const std::vector<double>& seconds)
      : seconds_a_part(seconds),
        balancer(std::vector<Worker>(seconds.size(), {1, 48})),
        parts(allot(balancer.workers(), 48)) {}

  bool time(double exchange_seconds = 0, double move_seconds = 0) {
    Balancer::Timing timing{{}, exchange_seconds, 10};
    for (std::size_t w = 0; w < parts.size(); ++w)
      timing.busy_seconds.push_back(parts[w] * seconds_a_part[w]);
    const std::optional<Parts> better = balancer.advise(parts, timing, move_seconds);
    parts = better.value_or(parts);
    return better.has_value();
  }

  std::vector<double> seconds_a_part;
  Balancer balancer;
  Parts parts;
};

TEST(Allot, FollowsSpeedsUntilMemoryEnds) {
  EXPECT_EQ(allot(std::vector<Worker>{{3, 48}, {1, 48}}, 48), (Parts{12, 36}));
  EXPECT_EQ(allot(std::vector<Worker>{{1, 48, true}, {1, 48}}, 48), (Parts{0, 48}));
  EXPECT_EQ(allot(std::vector<Worker>{{1, 48, true}, {1, 30}}, 48), (Parts{18, 30}));
}

TEST(Balancer, FollowsALoadThatShiftsButNotAHiccup) {
  Team team({1, 1});
  EXPECT_FALSE(team.time());
  team.seconds_a_part[1] = 3;
  EXPECT_FALSE(team.time());
  EXPECT_FALSE(team.balancer.is_content());
  EXPECT_TRUE(team.time());
  EXPECT_EQ(team.parts, (Parts{36, 12}));
  team.seconds_a_part[1] = 1;
  EXPECT_TRUE(team.time());
  EXPECT_EQ(team.parts, (Parts{24, 24}));
}

TEST(Balancer, LeavesAllToOneWhereMessagesCostMoreThanHelpGains) {
  Team team({20, 1});
  EXPECT_TRUE(team.time(10));
  EXPECT_EQ(team.parts, (Parts{0, 48}));
  EXPECT_FALSE(team.time());
}

TEST(Balancer, MovesOnceStayingHasCostAsMuch) {
  Team team({1, 3});
  constexpr double lost_each_time = 10 * (72 - 36);
  EXPECT_FALSE(team.time(0, 1.5 * lost_each_time));
  EXPECT_TRUE(team.time(0, 1.5 * lost_each_time));
}

}  // namespace
}  // namespace yoke
