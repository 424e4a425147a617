#include "yoke/methods/krylov/monitor.hpp"

#include <algorithm>

#include "yoke/methods/krylov/krylov_kernels.hpp"

namespace yoke {

Monitor::Monitor(LayoutPtr layout, const Limits& limits, const Scalar& first_square,
                 OnIteration listener, Review review)
    : layout_(std::move(layout)),
      limits_(limits),
      listener_(std::move(listener)),
      review_(std::move(review)) {
  for (int p = 0; p < layout_->parts(); ++p) outer_flags_.push_back(layout_->device(p).skip_flag());
  for (int p = 0; p < layout_->parts(); ++p) {
    Device& device = layout_->device(p);
    MonitorState* state = states_.emplace_back(device, 1).data();
    device.set_skip_flag(nullptr);
    const auto* outer = reinterpret_cast<const MonitorState*>(outer_flags_[p]);
    launch(device, 1, StartMonitor{state, limits, first_square[p], layout_.get(), outer});
  }
  // Parts that share a device share the flag of the last, whose record comes after theirs.
  for (int p = 0; p < layout_->parts(); ++p) {
    layout_->device(p).set_skip_flag(reinterpret_cast<const int*>(states_[p].data()));
  }
  if (limits.absolute == 0 && limits.reduction == 0 && may_run_ahead())
    next_look_ = MonitorState::kept;
}

void Monitor::record(const Scalar& residual_square, const Scalar& divisor, Divisor need,
                     const Scalar& rough_square, const Scalar& rz) {
  for (int p = 0; p < layout_->parts(); ++p) {
    launch(layout_->device(p), 1,
           RecordIteration{states_[p].data(), limits_, residual_square[p], divisor[p], need,
                           rough_square[p], rz[p]});
  }
  ++queued_;
  if (after_record_) after_record_();
}

bool Monitor::running() {
  if (seen_.done == 0 && queued_ >= next_look_) look();
  if (queued_ >= limits_.max_iterations) release();
  return seen_.done == 0 && queued_ < limits_.max_iterations;
}

const MonitorState& Monitor::look() {
  if (seen_.done != 0) return seen_;
  const int reported = seen_.iterations;
  seen_ = read_value(layout_->device(0), states_[0].data());
  for (int k = reported; listener_ && k < seen_.iterations; ++k) {
    listener_(seen_.recent[k % MonitorState::kept]);
  }
  if (review_ && seen_.done == 0) hold_review(reported);
  seen_.done != 0 ? release() : plan_next_look();
  return seen_;
}

void Monitor::hold_review(int reported) {
  if (!forecast_) forecast_.emplace(seen_.target);
  for (int k = reported; k < seen_.iterations; ++k) {
    forecast_->add(seen_.recent[k % MonitorState::kept],
                   seen_.recent_gauges[k % MonitorState::kept]);
  }
  if (review_(*forecast_)) return;
  seen_.done = 1;
  seen_.reason = Reason::stagnation;
}

/// A CPU is never ahead of its host, and several pieces meet there for every sum anyway.
bool Monitor::may_run_ahead() const {
  return layout_->pieces() == 1 && layout_->device(0).kind() != DeviceKind::cpu;
}

void Monitor::plan_next_look() {
  double wait = 1;
  if (may_run_ahead() && seen_.iterations > 0) {
    // Early rates flatter or slander, so the wait at most doubles the work done.
    const double last = seen_.last();
    const double rate = std::log(last / seen_.first) / seen_.iterations;
    wait = seen_.iterations + 2;
    if (rate < 0 && seen_.target > 0)
      wait = std::min(wait, 0.8 * std::log(seen_.target / last) / rate);
  }
  next_look_ = queued_ + static_cast<int>(std::clamp<double>(wait, 1, MonitorState::kept));
}

void Monitor::release() {
  for (int p = 0; p < layout_->parts(); ++p) layout_->device(p).set_skip_flag(outer_flags_[p]);
}

}  // namespace yoke
