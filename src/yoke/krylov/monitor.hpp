#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "yoke/core/report.hpp"
#include "yoke/parts/scalar.hpp"

namespace yoke {

/// When an iteration stops.
struct Limits {
  double absolute = 0;
  double reduction = 0;
  int min_iterations = 1;
  int max_iterations = 1;
  /// How many iterations may pass without the residual halving.
  int patience = std::numeric_limits<int>::max();
};

/// Gets the method's own residual norm after each iteration.
using OnIteration = std::function<void(double residual)>;

/// What a method needs of the number that it divides by.
enum class Divisor { nonzero, of_one_sign };

struct MonitorState {
  static constexpr int kept = 32;
  int done;
  int iterations;
  Reason reason;
  int last_gain;
  double target;
  double first;
  double at_last_gain;
  double first_divisor;
  double recent[kept];
};

/// Decides on the device when a method stops, and from then on makes every kernel skip. The host
/// looks only now and then, so iterations need no round trip, and the result is the same whenever
/// it looks.
class Monitor {
 public:
  Monitor(LayoutPtr layout, const Limits& limits, const Scalar& first_square, OnIteration listener);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { release(); }

  /// Ends an iteration that has updated x.
  void record(const Scalar& residual_square, const Scalar& divisor = {},
              Divisor need = Divisor::nonzero);
  /// Whether to queue another iteration. Kernels no longer skip once it is false.
  bool running();
  /// Waits for the device.
  const MonitorState& look();

 private:
  void release();
  [[nodiscard]] bool may_run_ahead() const;
  void plan_next_look();

  LayoutPtr layout_;
  Limits limits_;
  OnIteration listener_;
  std::vector<Buffer<MonitorState>> states_;
  std::vector<const int*> outer_flags_;
  MonitorState seen_{};
  int queued_ = 0;
  int next_look_ = 1;
};

}  // namespace yoke
