#include <gtest/gtest.h>

#include "ranks/world.hpp"
#include "support/places.hpp"
#include "support/reference.hpp"

namespace yoke {
namespace {

Solution solved_by(const RanksPtr& ranks, const Problem& problem, const std::string& solver) {
  return solve(ranks->is_first() ? problem : Problem(), settings_at({}, solver),
               {.device = "cpu", .threads = 1, .ranks = ranks});
}

const std::vector<std::string>& solvers() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> made;
    for (const std::string method : {"cg", "cr", "minres", "bicgstab", "gmres"})
      made.push_back("method = '" + method + "'\npreconditioner = 'jacobi'\n");
    // A forward sweep is not symmetric, so these are the flexible forms.
    for (const std::string method : {"cg", "cr"})
      made.push_back("method = '" + method +
                     "'\npreconditioner = {method = 'sor', sweep = 'forward'}\n");
    return made;
  }();
  return all;
}

TEST(Reductions, AnIterationTakesTwo) {
  const Problem problem = loaded_problem(diffusion({.side = 40}));
  for (const std::string& solver : solvers()) {
    const auto reductions = [&](int iterations) {
      return solved_by(world(), problem, solver + "iterations = " + std::to_string(iterations))
          .report.traffic.reductions;
    };
    const std::int64_t few = reductions(10);
    EXPECT_LE(reductions(25) - few, 2 * 15) << solver;
  }
}

TEST(Reductions, ThePlannerAddsNoneWhileItWatches) {
  const Problem problem = loaded_problem(diffusion({.dimensions = 3, .side = 36}));
  const Report few = solved_by(world(), problem, "rtol = 1e-3").report;
  const Report many = solved_by(world(), problem, "rtol = 1e-11").report;
  ASSERT_GT(many.iterations, few.iterations + 5);
  EXPECT_LE(many.traffic.reductions - few.traffic.reductions,
            2 * (many.iterations - few.iterations) + 4);
}

TEST(Reductions, LeaveTheIterationsAsTheyAreOnOneRank) {
  const Problem problem = loaded_problem(diffusion({.side = 24, .reaction = 0.1}));
  for (const std::string& solver : solvers()) {
    const Solution spread = solved_by(world(), problem, solver + "rtol = 1e-8");
    const Solution alone = solved_by(single_rank(), problem, solver + "rtol = 1e-8");
    EXPECT_NEAR(spread.report.iterations, alone.report.iterations, 2) << solver;
    EXPECT_EQ(std::ssize(spread.report.history), spread.report.iterations) << solver;
    if (world()->is_first()) {
      EXPECT_TRUE(is_solved(problem, spread)) << solver;
    }
  }
}

}  // namespace
}  // namespace yoke
