#include "yoke/stencil/compilers.hpp"

#include <gmock/gmock.h>

#include "yoke/device/buffer.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/device/cuda_module.hpp"

namespace yoke::stencil {
namespace {

#ifdef YOKE_WITH_CUDA
constexpr const char* source = R"(extern "C" __global__ void mark(int* flag) { *flag = 7; })";

TEST(Nvrtc, GivesMachineCodeForAGpuThatItKnowsAndElsePtx) {
  EXPECT_THAT(compile_for_gpu(source, 90), testing::StartsWith("\177ELF"));
  EXPECT_THAT(compile_for_gpu(source, 91), testing::HasSubstr(".target sm_90\n"));
  EXPECT_THAT(compile_for_gpu(source, 990), testing::HasSubstr(".entry mark"));
  EXPECT_THROW(compile_for_gpu(source, 20), ResourceError);
}

TEST(Nvrtc, PtxRunsOnALaterGpu) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  const std::unique_ptr<Device> gpu = open_device("gpu");
  if (cuda::capability_of(*gpu) < 75) GTEST_SKIP() << "the GPU is older than Turing";
  const cuda::Module module(*gpu, compile_for_gpu(source, 76));
  const Buffer<int> flag(*gpu, 1);
  int* address = flag.data();
  void* arguments = static_cast<void*>(&address);
  module.launch(module.function("mark"), {1, 1, 1}, {1, 1}, &arguments);
  EXPECT_EQ(read_value(*gpu, flag.data()), 7);
}
#else
TEST(Nvrtc, IsMissingWithoutCuda) { EXPECT_THROW(compile_for_gpu("", 90), ResourceError); }
#endif

}  // namespace
}  // namespace yoke::stencil
