#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <stdexcept>

#include "api/caller.hpp"

namespace api_test {
namespace {

constexpr int large_side = 200;

/// A child that hangs is ended by its alarm.
bool holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::_Exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

/// The report, or "" if the answer is wrong.
std::string solve_on(const char* device, const char* threads = "1") {
  const Caller solver({device, device});
  solver.set("threads", threads);
  const bool is_right =
      solver.ok(solver.give_csr(grid(large_side))) && solver.solves(grid(large_side));
  return is_right ? yoke_report(solver) : "";
}

bool did_without_gpu(const std::string& report) {
  return report.find("the CPU was used in place of a GPU") != std::string::npos;
}

TEST(Fork, ParentAndChildBothGoOnSolving) {
  const auto solves = [] { return !solve_on("cpu", "2").empty(); };
  ASSERT_TRUE(solves());
  EXPECT_TRUE(holds_in_a_child(solves));
  EXPECT_TRUE(solves());
}

TEST(gpu, AForkedChildUsesTheCpu) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  ASSERT_NE(solve_on("gpu"), "");
  EXPECT_TRUE(holds_in_a_child([] { return did_without_gpu(solve_on("auto")); }));
  EXPECT_NE(solve_on("gpu"), "");
}

TEST(gpu, AFullOneIsLeftAloneAndThenUsedAgain) {
  if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
  yoke_release_memory();
  std::vector<std::shared_ptr<void>> ballast;
  for (std::size_t bytes = std::size_t{1} << 36; bytes >= std::size_t{1} << 20;) {
    try {
      ballast.push_back(allocate({"gpu", "gpu", YOKE_ON_DEVICE, true}, bytes));
    } catch (const std::runtime_error&) {
      bytes /= 2;
    }
  }
  const std::string report = solve_on("auto");
  EXPECT_NE(report, "");
  // A second GPU may take the place of the first.
  EXPECT_TRUE(did_without_gpu(report) || report.find("gpu:1") != std::string::npos) << report;
  ballast.clear();
  EXPECT_NE(solve_on("gpu"), "");
}

}  // namespace
}  // namespace api_test
