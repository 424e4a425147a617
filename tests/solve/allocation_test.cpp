#include <gmock/gmock.h>

#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/core/error.hpp"
#include "yoke/solve/auto_solver.hpp"
#include "yoke/staging/upload.hpp"

// Each allocation of a solve fails in its turn.
namespace yoke {
namespace {

/// The debug device, but for the one allocation that it refuses.
class RefusingDevice final : public HostDevice {
 public:
  RefusingDevice() : HostDevice(DeviceKind::debug, "debug") {}

  void refuse_after(int allocations) { to_go_ = allocations; }
  [[nodiscard]] int threads() const override { return 1; }
  Device& staging() override { return real_->staging(); }
  void run(std::function<void()> task) override { as_host(*real_).run(std::move(task)); }
  void run_items(Index items, int weight, RangeWork work, Reduction reduction) override {
    real_->set_skip_flag(skip_flag());
    as_host(*real_).run_items(items, weight, std::move(work), reduction);
  }

 private:
  void* do_allocate(std::size_t bytes) override {
    return to_go_-- == 0 ? nullptr : real_->allocate(bytes);
  }
  void do_release(void* memory, std::size_t bytes) override { real_->release(memory, bytes); }
  void do_copy(void* to, const void* from, std::size_t bytes, Direction direction) override {
    if (direction == Direction::to_device) return real_->copy_to_device(to, from, bytes);
    real_->copy_from(*real_, to, from, bytes);
  }
  void do_wait() override { real_->wait(); }

  std::unique_ptr<Device> real_ = make_debug_device();
  int to_go_ = -1;
};

std::vector<double> solve_on(Device& device, int parts, const Problem& problem,
                             const SolverSettings& settings) {
  const auto rows = std::make_shared<Layout>(std::vector(parts, &device),
                                             std::vector(parts, problem.matrix.rows / parts));
  const DeviceProblem uploaded =
      with_hints(upload(problem.matrix, rows, rows), problem, problem.block_size.value_or(1));
  const Columns rhs = upload_columns(problem.rhs.values.data(), 1, rows);
  const OnProgress silent;
  Report report;
  return AutoSolver(uploaded, settings, silent).solve({rhs, {}}, report)[0].to_host();
}

void expect_clean_failures(const Problem& problem, int parts, const std::string& solver) {
  SCOPED_TRACE(solver);
  const SolverSettings settings =
      settings_at({}, "allow_direct = false\nrtol = 0.1\n" + solver).solver;
  RefusingDevice device;
  const std::vector<double> undisturbed = solve_on(device, parts, problem, settings);
  EXPECT_LE(relative_residual(problem, undisturbed), 0.1);
  for (int allowed = 0;; ++allowed) {
    device.refuse_after(allowed);
    try {
      const std::vector<double> x = solve_on(device, parts, problem, settings);
      ASSERT_EQ(x, undisturbed) << "after " << allowed << " allocations";
      if (device.counters().refusals == allowed) return;
    } catch (const ResourceError& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("out of memory on debug"));
    }
    // Work that is still queued must not touch what the failure has freed on the host.
    device.wait();
    ASSERT_EQ(device.counters().bytes_held, 0) << "after " << allowed << " allocations";
    ASSERT_EQ(device.skip_flag(), nullptr) << "after " << allowed << " allocations";
  }
}

TEST(AllocationFailure, InMultigridOnTwoParts) {
  expect_clean_failures(problem_of(diffusion({})), 2, "");
}

TEST(AllocationFailure, InMultigridForAFlow) {
  expect_clean_failures(problem_of(diffusion({.wind = 1})), 1, "precision = 'single'");
}

TEST(AllocationFailure, InMultigridForASolid) {
  Problem problem = elasticity(2, 12);
  problem.block_size = 2;
  expect_clean_failures(problem, 1, "");
}

TEST(AllocationFailure, InMultigridForAWave) {
  expect_clean_failures(problem_of(diffusion({.reaction = -0.1})), 1,
                        "method = 'minres'\npreconditioner = 'amg'");
}

TEST(AllocationFailure, InSweepsAndFactors) {
  Problem problem = problem_of(spelt_out(jacobian(diffusion({.side = 4}), 4)));
  problem.block_size = 4;
  for (const std::string method : {"point-implicit", "ilu", "direct"}) {
    expect_clean_failures(problem, 2, "method = 'gmres'\npreconditioner = '" + method + "'");
  }
  expect_clean_failures(problem_of(diffusion({.side = 4})), 2,
                        "method = 'gcr'\npreconditioner = 'sor'");
}

}  // namespace
}  // namespace yoke
