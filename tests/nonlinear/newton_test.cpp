#include "yoke/nonlinear/newton.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace yoke {
namespace {

/// atan(x - 3) = 0, the minimum of a convex energy. Full steps diverge from |x - 3| > 1.4.
class Arctangent : public NonlinearSystem {
 public:
  static constexpr double root = 3;

  Arctangent(double start, LineSearch search) : x(start), has_energy_(search == minimise_energy) {}

  double residual_norm() override { return std::fabs(std::atan(x - root)); }
  bool find_direction(double forcing_term) override {
    forcing_terms.push_back(forcing_term);
    direction_ = -jacobian_error * std::atan(x - root) * (1 + (x - root) * (x - root));
    return jacobian_error != 0;
  }
  double merit() override { return try_step(0); }
  double try_step(double length) override {
    trial_ = x + length * direction_;
    return has_energy_ ? -std::atan(trial_ - root) * direction_
                       : std::fabs(std::atan(trial_ - root));
  }
  void accept_step() override { x = trial_; }

  double x;
  double jacobian_error = 1;  // A factor on the direction. With zero, the linear solve fails.
  std::vector<double> forcing_terms;

 private:
  bool has_energy_;
  double direction_ = 0;
  double trial_ = 0;
};

class Newton : public testing::TestWithParam<LineSearch> {
 protected:
  static NewtonResult solve(Arctangent& system, NewtonLimits limits = {.tolerance = 1e-13}) {
    return solve_by_newton(system,
                           {limits, GetParam(), [](double residual) { return residual / 2; }});
  }
};
INSTANTIATE_TEST_SUITE_P(, Newton, testing::Values(backtrack, minimise_energy));

TEST_P(Newton, FindsTheRootFromWhereFullStepsDiverge) {
  for (const double start : {-40.0, -2.0, 1.5, 3.1, 4.6, 25.0}) {
    Arctangent system(start, GetParam());
    const NewtonResult result = solve(system);
    EXPECT_EQ(result.stop, NewtonStop::tolerance) << start;
    EXPECT_NEAR(system.x, Arctangent::root, 1e-13) << start;
    EXPECT_LE(result.history.size(), 12U) << start;
  }
}

TEST_P(Newton, TakesFullStepsNearTheRoot) {
  Arctangent system(3.5, GetParam());
  const NewtonResult result = solve(system, {.tolerance = 0, .max_steps = 2});
  EXPECT_EQ(result.stop, NewtonStop::max_steps);
  ASSERT_EQ(result.history.size(), 2U);
  double error = 0.5;
  for (int step = 0; step < 2; ++step) {
    EXPECT_NEAR(system.forcing_terms[step], std::fabs(std::atan(error)) / 2, 1e-14);
    error -= std::atan(error) * (1 + error * error);
    EXPECT_NEAR(result.history[step], std::fabs(std::atan(error)), 1e-14);
  }
  EXPECT_EQ(result.residual, result.history.back());
}

TEST_P(Newton, StepsFromAGoodStartOnlyIfItMust) {
  Arctangent system(3.001, GetParam());
  EXPECT_EQ(solve(system, {.tolerance = 0.1}).history.size(), 0U);
  EXPECT_EQ(solve(system, {.tolerance = 0.1, .min_steps = 1}).history.size(), 1U);
  EXPECT_NEAR(system.x, Arctangent::root, 1e-9);
}

TEST_P(Newton, KeepsItsIterateAndSaysWhyAStepFailed) {
  Arctangent system(4, GetParam());
  system.jacobian_error = -1;
  EXPECT_EQ(solve(system).stop, NewtonStop::no_descent);
  system.jacobian_error = 0;
  EXPECT_EQ(solve(system).stop, NewtonStop::no_direction);
  EXPECT_EQ(system.x, 4);
  system.x = NAN;
  EXPECT_EQ(solve(system).stop, NewtonStop::not_a_number);
}

}  // namespace
}  // namespace yoke
