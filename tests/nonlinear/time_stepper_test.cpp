#include "yoke/nonlinear/time_stepper.hpp"

#include <cmath>

#include "support/places.hpp"
#include "yoke/parts/vector_algebra.hpp"

namespace yoke {
namespace {

/// du/dt = -u, which has no bounds to keep.
class Decay : public ImplicitSystem {
 public:
  bool solve(double /*time*/, double rate, const Vector<double>& past) override {
    share_ = rate / (rate + 1);
    combine(scratch(past_, past.layout()), {past});
    field_ = damped(past);
    return true;
  }
  [[nodiscard]] const Vector<double>& field() const override { return field_; }
  [[nodiscard]] const Vector<double>& past() const override { return past_; }
  Vector<double> damped(const Vector<double>& disturbance) override {
    Vector<double> left(disturbance.layout());
    combine(left, {share_ * disturbance});
    return left;
  }

 private:
  double share_ = 0;
  Vector<double> past_;
  Vector<double> field_;
};

YOKE_SUITE(TimeStepper, every_device());

TEST_P(TimeStepper, IsOfSecondOrderAndChoosesAccurateSteps) {
  constexpr double end = 2;
  const auto error_with = [&](std::optional<int> count) {
    Decay system;
    const int steps = step_in_time(system, on_device(std::vector{1.0}), Timeline(end), end, count);
    EXPECT_TRUE(count ? steps == *count : steps >= 100 && steps < 200) << steps;
    return std::fabs(largest_size(system.field()) - std::exp(-end));
  };
  EXPECT_NEAR(error_with(20) / error_with(40), 4, 0.1);
  EXPECT_LT(error_with(std::nullopt), 1e-5);
}

}  // namespace
}  // namespace yoke
