#include "yoke/placement/cost_model.hpp"

#include <gtest/gtest.h>

namespace yoke {
namespace {

constexpr Speed cpu{1e11, 1e-6, 1e-8, 1e10, 16, true};
constexpr Speed strong_gpu{2.5e12, 4e-6, 1e-5, 2.5e10};
constexpr Speed weak_gpu{8e10, 4e-6, 1e-5, 1e10};
constexpr SystemSize tiny{100, 500};
constexpr SystemSize large{1e7, 7e7};

double balanced_share(const Speed& gpu) {
  return throughput(gpu) / (throughput(gpu) + throughput(cpu));
}

TEST(CostModel, TheCpuWinsTinySystemsAndTheGpuLargeOnes) {
  EXPECT_LT(seconds_alone(tiny, cpu), seconds_alone(tiny, strong_gpu));
  EXPECT_GT(seconds_alone(large, cpu), 10 * seconds_alone(large, strong_gpu));
}

TEST(CostModel, SharingRowsPaysOnlyBesideAWeakGpu) {
  EXPECT_LT(seconds_by_parts(large, weak_gpu, cpu, balanced_share(weak_gpu)),
            seconds_alone(large, weak_gpu));
  EXPECT_GT(seconds_by_parts(large, strong_gpu, cpu, balanced_share(strong_gpu)),
            seconds_alone(large, strong_gpu));
}

TEST(CostModel, TheBalancedShareBeatsOthers) {
  const double share = balanced_share(weak_gpu);
  for (const double other : {share - 0.2, share + 0.2}) {
    EXPECT_LT(seconds_by_parts(large, weak_gpu, cpu, share),
              seconds_by_parts(large, weak_gpu, cpu, other));
  }
}

TEST(CostModel, LevelsRangeFromTheGpuAloneToTheCpuAndACrossing) {
  EXPECT_DOUBLE_EQ(seconds_by_levels(large, strong_gpu, cpu, 0), seconds_alone(large, strong_gpu));
  EXPECT_GT(seconds_by_levels(large, strong_gpu, cpu, 2 * large.rows), seconds_alone(large, cpu));
}

TEST(CostModel, SlowLaunchesLeaveLargerLevelsToTheCpu) {
  Speed sluggish = strong_gpu;
  sluggish.launch_seconds *= 100;
  EXPECT_GT(break_even_rows(sluggish, cpu), break_even_rows(strong_gpu, cpu));
}

TEST(CostModel, AGpuThatIsSlowerAtEverySizeNeverBreaksEven) {
  EXPECT_GE(break_even_rows({1e9, 1e-5, 1e-5, 1e9}, cpu), 1 << 30);
}

}  // namespace
}  // namespace yoke
