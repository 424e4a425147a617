#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <yoke/yoke.h>

#include <yoke/loops/runtime.hpp>

#include <cstdlib>
#include <cstring>
#include <numeric>

#include "mocks/fake_cuda.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/parts/shipment.hpp"

namespace yoke {
namespace {

using fake_cuda::kind_of;
using fake_cuda::Memory;
using testing::HasSubstr;

/// What Yoke learns of a GPU that it has opened lasts, so gpu:1 never has pools, and gpu:2 is never
/// opened.
void set_gpus(const std::string& first, const std::string& second = "exclusive") {
  setenv("FAKE_GPUS", (first + "," + second + ",too_old").c_str(), 1);
}

using Solver = std::unique_ptr<yoke_solver, decltype(&yoke_destroy)>;

Solver make_solver(const char* device) {
  yoke_solver* solver = nullptr;
  yoke_create(&solver);
  yoke_set(solver, "device", device);
  yoke_set(solver, "threads", "1");
  return {solver, yoke_destroy};
}

/// The report of solving 2 x = 1, with rows enough for a GPU.
std::string report_of_auto() {
  constexpr int rows = 30000;
  std::vector<int> counting(rows + 1);
  std::iota(counting.begin(), counting.end(), 0);
  const std::vector<double> twos(rows, 2);
  std::vector<double> x(rows, 1);
  const Solver solver = make_solver("auto");
  yoke_set_csr(solver.get(), rows, rows, counting.data(), counting.data(), twos.data(), 0);
  if (yoke_solve(solver.get(), rows, 1, x.data(), x.data(), 0) != YOKE_OK)
    return yoke_message(solver.get());
  EXPECT_THAT(x, testing::Each(testing::DoubleNear(0.5, 1e-7)));
  return yoke_report(solver.get());
}

TEST(FakeGpu, TheLibraryUsesTheCpuAndSaysWhy) {
  set_gpus("full");
  EXPECT_THAT(report_of_auto(), HasSubstr("the CPU was used in place of a GPU: cannot use gpu:"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(FakeGpu, SoDoesAForkedChild) {
  set_gpus("working");
  ASSERT_TRUE(has_gpu());
  const auto child = [] {
    std::fputs(report_of_auto().c_str(), stderr);
    std::_Exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "in place of a GPU: this process was forked");
  EXPECT_TRUE(has_gpu());
}

TEST(FakeGpu, SoDoLoops) {
  set_gpus("exclusive");
  constexpr int triangles = 10000;
  std::vector<std::array<double, 3>> positions(triangles + 2);
  std::vector<int> nodes;
  for (int k = 0; k < triangles + 2; ++k) positions[k] = {0.5 * k, k % 2 * 1.0, 0};
  for (int k = 0; k < triangles; ++k) nodes.insert(nodes.end(), {k, k + 1, k + 2});
  loops::Options options;
  options.threads = 1;
  const loops::detail::Request request{&options,   true,         3,        nullptr, 0,
                                       &positions, nodes.data(), triangles};
  testing::internal::CaptureStderr();
  const std::unique_ptr<loops::detail::Runtime> mesh(loops::detail::yoke_open_mesh(
      loops::detail::revision, &request, [](int, const char* text) { ADD_FAILURE() << text; }));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("in place of a GPU"));
  ASSERT_NE(mesh, nullptr);
  ASSERT_EQ(mesh->mapping().size(), 1);
  EXPECT_FALSE(mesh->mapping()[0].is_gpu);
}

TEST(FakeGpu, WithoutPoolsMemoryIsPlain) {
  set_gpus("working", "no_pools");
  for (const auto& [name, kind] : {std::pair{"gpu:0", Memory::pool}, {"gpu:1", Memory::plain}}) {
    const std::unique_ptr<Device> gpu = open_device(name);
    EXPECT_GT(gpu->available_bytes(), 1 << 30);
    Buffer<double> values(*gpu, 100);
    const void* const block = values.data();
    EXPECT_EQ(kind_of(block), kind);
    values = {};
    EXPECT_EQ(kind_of(block), Memory::other);
    EXPECT_THROW(Buffer<char>(*gpu, std::size_t{1} << 40), ResourceError);
    EXPECT_EQ(gpu->counters().refusals, 1);
  }
  release_idle_memory();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(FakeGpu, AFailedCallIsNotLeftForTheNext) {
  set_gpus("exclusive");
  EXPECT_THROW(open_device("gpu:0"), ResourceError);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  set_gpus("breaking");
  const std::unique_ptr<Device> gpu = open_device("gpu:0");
  EXPECT_THROW(Buffer<int>(*gpu, std::vector{1}), GpuError);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  set_gpus("working");
  EXPECT_EQ(read_value(*gpu, Buffer<int>(*gpu, std::vector{5}).data()), 5);
}

TEST(FakeGpu, AnOperatorRunsOnTheCallersGpu) {
  set_gpus("working");
  for (const char* device : {"auto", "gpu", "cpu+gpu"}) {
    ASSERT_EQ(cudaSetDevice(2), cudaSuccess);
    const Solver solver = make_solver(device);
    const auto apply = [](void*, const double*, double*) { return 0; };
    ASSERT_EQ(yoke_set_operator(solver.get(), 10, apply, nullptr, YOKE_ON_DEVICE), YOKE_OK);
    EXPECT_EQ(yoke_setup(solver.get()), YOKE_NO_RESOURCE);
    EXPECT_THAT(yoke_message(solver.get()), HasSubstr("cannot use gpu:2"));
  }
}

/// Another rank that sends back what it gets.
struct Echo : Ranks {
  bool is_gpu_aware = false;
  std::vector<Memory> given;

  [[nodiscard]] bool takes_gpu_memory() const override { return is_gpu_aware; }
  void start(std::span<const Message> sends, std::span<const Message> receives) override {
    given = {kind_of(sends[0].data), kind_of(receives[0].data)};
    std::memcpy(receives[0].data, sends[0].data, sends[0].bytes);
  }
};

TEST(FakeGpu, MpiNeverGetsThePoolsMemory) {
  set_gpus("working");
  const std::unique_ptr<Device> gpu = open_device("gpu:0");
  for (const Memory kind : {Memory::pinned, Memory::plain}) {
    Echo ranks;
    ranks.is_gpu_aware = kind == Memory::plain;
    const Buffer<int> out(*gpu, std::vector{42});
    const Buffer<int> in(*gpu, 1);
    Shipment(ranks, {{1, gpu.get(), out.data(), sizeof(int)}},
             {{1, gpu.get(), in.data(), sizeof(int)}})
        .finish();
    EXPECT_EQ(ranks.given, std::vector(2, kind));
    EXPECT_EQ(read_value(*gpu, in.data()), 42);
  }
}

}  // namespace
}  // namespace yoke
