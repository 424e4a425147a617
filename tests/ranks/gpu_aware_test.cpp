#include <gtest/gtest.h>

#include <cstdlib>

#include "ranks/world.hpp"
#include "yoke/core/error.hpp"

namespace yoke {
namespace {

TEST(GpuAwareMpi, IsUsedOnlyOnTheUsersWord) {
  constexpr const char* variable = "YOKE_GPU_AWARE_MPI";
  if (world()->size() == 1) GTEST_SKIP() << "one rank has no MPI";
  setenv(variable, "1", 1);
  EXPECT_TRUE(world()->takes_gpu_memory());
  setenv(variable, "0", 1);
  EXPECT_FALSE(world()->takes_gpu_memory());
  setenv(variable, "maybe", 1);
  EXPECT_THROW((void)world()->takes_gpu_memory(), InputError);
  unsetenv(variable);
  EXPECT_FALSE(world()->takes_gpu_memory());
}

}  // namespace
}  // namespace yoke
