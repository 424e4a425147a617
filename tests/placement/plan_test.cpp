#include "yoke/placement/plan.hpp"

#include <gmock/gmock.h>

#include "support/matrices.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr Index rows = 1000;
constexpr SystemSize size{rows, 3 * rows};

/// A rank's rows of a chain, each as heavy as the next, of which `reach` at either end are coupled
/// to other ranks. They start at the row `rows`.
HostMatrix middle_of_chain(Index reach) {
  return matrix_from_rows(rows, 3 * rows, [&](Index i) {
    return Row{{rows + i - reach, -1}, {rows + i, 2}, {rows + i + reach, -1}};
  });
}

/// The settings leave nothing to be measured.
struct Planned {
  Planned(const std::string& devices, const std::string& keys)
      : wanted(parse_settings("placement = {" + keys + "}", "test").placement),
        hardware({devices, 1, false, size, wanted}, *ranks),
        plan(wanted, hardware, size, true) {}

  [[nodiscard]] std::vector<std::pair<std::string, Index>> parts(int block = 1) const {
    const LayoutPtr layout = plan.lay_out(middle_of_chain(10), rows, block, ranks);
    std::vector<std::pair<std::string, Index>> list(layout->parts());
    for (int p = 0; p < layout->parts(); ++p) list[p] = {layout->device(p).name(), layout->rows(p)};
    return list;
  }

  RanksPtr ranks = single_rank();
  PlacementSettings wanted;
  Hardware hardware;
  Plan plan;
};

TEST(Plan, GivesAllRowsToTheOnlyDeviceNamed) {
  EXPECT_THAT(Planned("cpu", "strategy = 'overlap'").parts(), ElementsAre(Pair("cpu", rows)));
  EXPECT_THAT(Planned("debug", "").parts(), ElementsAre(Pair("debug", rows)));
}

TEST(Plan, GivesAlikeGpusEqualShares) {
  EXPECT_THAT(Planned("debug:0+debug:1", "").parts(),
              ElementsAre(Pair("debug:0", 500), Pair("debug:1", 500)));
}

TEST(Plan, PartsCutsAtTheShareBetweenNodes) {
  const Planned planned("cpu+debug", "strategy = 'parts', gpu_share = 0.75");
  EXPECT_THAT(planned.parts(), ElementsAre(Pair("debug", 750), Pair("cpu", 250)));
  EXPECT_THAT(planned.parts(4), ElementsAre(Pair("debug", 752), Pair("cpu", 248)));
}

TEST(Plan, ExtraPartsGoToTheLargestRange) {
  EXPECT_THAT(Planned("cpu+debug", "gpu_share = 0.75, parts = 3").parts(),
              ElementsAre(Pair("debug", 375), Pair("debug", 375), Pair("cpu", 250)));
}

TEST(Plan, OverlapKeepsTheBoundaryOnTheCpu) {
  EXPECT_THAT(Planned("cpu+debug", "strategy = 'overlap', gpu_share = 1").parts(),
              ElementsAre(Pair("cpu", 10), Pair("debug", 980), Pair("cpu", 10)));
  const auto half = Planned("cpu+debug", "strategy = 'overlap', gpu_share = 0.49").parts();
  EXPECT_THAT(half, ElementsAre(Pair("cpu", 10), Pair("debug", 490), Pair("cpu", 500)));
}

TEST(Plan, LevelsPutsTheFinestOnOneSideOfTheThreshold) {
  EXPECT_THAT(Planned("cpu+debug", "strategy = 'levels', gpu_min_rows = 1000").parts(),
              ElementsAre(Pair("debug", rows)));
  EXPECT_THAT(Planned("cpu+debug", "strategy = 'levels', gpu_min_rows = 1001").parts(),
              ElementsAre(Pair("cpu", rows)));
}

TEST(Plan, SpillsWhatExceedsTheCap) {
  const auto half = static_cast<int>(bytes_needed(size, true) / 2);
  const Planned capped("debug", "gpu_memory = " + std::to_string(half));
  EXPECT_TRUE(capped.plan.spills());
  const auto nearly_half = testing::AllOf(testing::Gt(450), testing::Le(500));
  EXPECT_THAT(capped.parts(), ElementsAre(Pair("debug", nearly_half), Pair("cpu", testing::_)));
  EXPECT_FALSE(Planned("debug", "gpu_memory = '1GB'").plan.spills());
}

TEST(Plan, AFewReliefsEmptyTheGpu) {
  Planned planned("debug", "");
  planned.plan.relieve_gpus();
  EXPECT_THAT(planned.parts(), ElementsAre(Pair("debug", testing::Gt(900)), testing::_));
  for (int k = 0; k < 6; ++k) planned.plan.relieve_gpus();
  EXPECT_THAT(planned.parts(), ElementsAre(Pair("cpu", rows)));
}

}  // namespace
}  // namespace yoke
