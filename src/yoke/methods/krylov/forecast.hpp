#pragma once

#include <functional>
#include <vector>

namespace yoke {

/// Forecasts from its recent rate how many more iterations a method needs.
class ConvergenceForecast {
 public:
  explicit ConvergenceForecast(double target) : target_(target) {}

  /// Notes an iteration. `gauge` is a size that falls as the error does. For CG it is the energy
  /// norm of the step, since its residual may rise for long; for other methods it is the residual.
  void add(double residual, double gauge);

  [[nodiscard]] int iterations() const { return static_cast<int>(log_sums_.size()) - 1; }
  /// Zero while it is too early to tell, and infinite on a plateau.
  [[nodiscard]] double remaining() const;

 private:
  double target_;
  double residual_ = 0;
  std::vector<double> log_sums_{0};  // Of the gauges of the first 0, 1, 2, ... iterations.
};

/// Decides whether a method goes on. It is collective, and may use the devices.
using Review = std::function<bool(const ConvergenceForecast&)>;

}  // namespace yoke
