#include <dlfcn.h>

#include <cstdlib>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/methods/direct/cudss_library.hpp"
#include "yoke/methods/direct/factorisation.hpp"
#include "yoke/methods/direct/mumps_team.hpp"

// With the fake cuDSS of tests/mocks, on the CPU.
namespace yoke {
namespace {

class FakeCudss : public testing::Test {
 protected:
  void SetUp() override { setenv("YOKE_CUDSS_DIR", FAKE_CUDSS_DIR, 1); }
  void TearDown() override { unsetenv("FAKE_CUDSS"); }

  /// Factors the matrix, and checks a solve with it.
  Regularity factor(const HostMatrix& matrix, bool symmetric) {
    const auto rows =
        std::make_shared<Layout>(std::vector{device_.get()}, std::vector{matrix.rows});
    const Matrix<double> a = upload(matrix, rows, rows);
    const WholeMatrix whole{.device = device_.get(), .view = a[0], .symmetries = {symmetric}};
    factors_ ? factors_->renew(whole) : void(factors_.emplace(whole, team_, true));
    const Regularity regularity = factors_->factor(whole);

    const std::vector<double> exact = random_values(matrix.rows, 1);
    const std::vector<double> b = product(matrix, exact);
    Vector<double> x(rows, b.data());
    factors_->solve(x);
    EXPECT_LT(relative_error(product(matrix, x.to_host()), b), 1e-10);
    if (regularity == Regularity::regular) {
      EXPECT_LT(relative_error(x.to_host(), exact), 1e-10);
    }
    return regularity;
  }

  bool uses_cudss() { return factors_->uses_cudss(); }
  void start_afresh() { factors_.reset(); }
  Device& device() { return *device_; }
  static int analyses() {
    void* const library = dlopen(FAKE_CUDSS_DIR "/libcudss.so.1", RTLD_NOW);
    return *static_cast<int*>(dlsym(library, "fake_cudss_analyses"));
  }

 private:
  std::unique_ptr<Device> device_ = make_cpu_device(1);
  std::unique_ptr<Device> host_ = make_cpu_device(1);
  Ranks ranks_;
  MumpsTeam team_{ranks_, as_host(*host_)};
  std::optional<Factorisation> factors_;
};

TEST_F(FakeCudss, IsLookedForInTheGivenFolderAlone) {
  EXPECT_TRUE(cudss::is_installed());
  for (const char* folder : {"", FAKE_CUDSS_DIR "/absent"}) {
    setenv("YOKE_CUDSS_DIR", folder, 1);
    EXPECT_FALSE(cudss::is_installed());
  }
}

TEST_F(FakeCudss, FactorsNewValuesWithItsFirstAnalysis) {
  const int before = analyses();
  for (const double wind : {0.5, 2.0}) factor(diffusion({.side = 8, .wind = wind}), false);
  EXPECT_TRUE(uses_cudss());
  EXPECT_EQ(analyses(), before + 1);
}

TEST_F(FakeCudss, HasItsMemoryCountedAndGivenBack) {
  factor(diffusion({.side = 12}), true);
  EXPECT_GT(device().counters().bytes_held, 8 * 144 * 144);
  start_afresh();
  EXPECT_EQ(device().counters().bytes_held, 0);
}

TEST_F(FakeCudss, SolvesASingularSystem) {
  EXPECT_EQ(factor(diffusion({.side = 8, .fixed_walls = false, .roughness = 0.5}), true),
            Regularity::singular);
}

TEST_F(FakeCudss, MatchesIfItsFirstFactorsAreUseless) {
  setenv("FAKE_CUDSS", "unmatched", 1);
  factor(diffusion({.side = 8}), true);
  EXPECT_TRUE(uses_cudss());
}

TEST_F(FakeCudss, HasItsRoughSolutionsRefined) {
  setenv("FAKE_CUDSS", "rough", 1);
  const int before = analyses();
  factor(diffusion({.side = 8}), true);
  EXPECT_TRUE(uses_cudss());
  EXPECT_EQ(analyses(), before + 1);
}

TEST_F(FakeCudss, LeavesTheMatrixToMumpsIfItFails) {
  for (const char* state : {"nan", "failing", "greedy"}) {
    SCOPED_TRACE(state);
    setenv("FAKE_CUDSS", state, 1);
    start_afresh();
    EXPECT_EQ(factor(diffusion({.side = 8}), true), Regularity::regular);
    EXPECT_FALSE(uses_cudss());
  }
}

TEST_F(FakeCudss, LeavesTheMatrixToMumpsIfTheDeviceIsFull) {
  device().limit_memory(std::int64_t{8} * 144 * 144);
  factor(diffusion({.side = 12}), true);
  EXPECT_FALSE(uses_cudss());
  EXPECT_EQ(device().counters().refusals, 0);
}

}  // namespace
}  // namespace yoke
