#include <gtest/gtest.h>

#include "ranks/world.hpp"
#include "yoke/parts/launcher.hpp"

namespace {

const yoke::Launch* running = nullptr;

}  // namespace

const yoke::RanksPtr& yoke::world() { return running->ranks(); }

int main(int count, char** arguments) {
  const yoke::Launch launch;
  running = &launch;
  GTEST_FLAG_SET(brief, !launch.ranks()->is_first());
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}
