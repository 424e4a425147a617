#include "yoke/methods/krylov/monitor.hpp"

#include <algorithm>

#include "yoke/methods/krylov/krylov_kernels.hpp"

namespace yoke {

Monitor::Monitor(LayoutPtr layout, const Limits& limits, const Scalar& first_square,
                 OnIteration listener, Review review)
    : layout_(std::move(layout)),
      limits_(limits),
      listener_(std::move(listener)),
      review_(std::move(review)),
      state_of_part_(layout_->parts()) {
  for (const std::vector<int>& parts : layout_->parts_by_device()) {
    Device& device = layout_->device(parts[0]);
    watches_.push_back({parts[0], Buffer<MonitorState>(device, 1), device.skip_flag()});
    for (const int p : parts) state_of_part_[p] = watches_.back().state.data();
  }
  for (const auto& [p, state, outer_flag] : watches_) {
    Device& device = layout_->device(p);
    device.set_skip_flag(nullptr);
    const auto* outer = reinterpret_cast<const MonitorState*>(outer_flag);
    launch(device, 1, StartMonitor{state.data(), limits, first_square[p], layout_.get(), outer});
    device.set_skip_flag(reinterpret_cast<const int*>(state.data()));
  }
  if (limits.absolute == 0 && limits.reduction == 0 && may_run_ahead())
    next_look_ = MonitorState::kept;
}

void Monitor::record(const Scalar& residual_square, const Scalar& divisor, Divisor need,
                     const Scalar& rough_square, const Scalar& rz) {
  for (const Watch& watch : watches_) {
    const int p = watch.part;
    launch(layout_->device(p), 1,
           RecordIteration{watch.state.data(), limits_, residual_square[p], divisor[p], need,
                           rough_square[p], rz[p]});
  }
  ++queued_;
  if (after_record_) after_record_();
}

Dots Monitor::dots_for(const Dots& rr) const {
  const bool is_late = layout_->ranks().size() > 1 && !after_record_ && !may_end_now();
  return is_late ? rr.shares() : rr;
}

/// To miss the end wastes an application of the preconditioner, so the guess is generous.
bool Monitor::may_end_now() const {
  constexpr double margin = 3;
  if (queued_ + 1 >= limits_.max_iterations) return true;
  if (!limits_.has_tolerance()) return false;
  if (seen_.iterations == 0) return true;
  const double rate = std::pow(seen_.last() / seen_.first, 1.0 / seen_.iterations);
  return !(seen_.last() * rate > margin * seen_.target);
}

void Monitor::record(const Dots& rr, const Scalar& divisor, Divisor need, const Scalar& rz) {
  if (rr.is_summed_later) {
    late_ = {rr, divisor, need, rz};
  } else {
    record(rr.square, divisor, need, {}, rz);
  }
}

bool Monitor::sum(std::initializer_list<Dots> shares) {
  std::vector<Scalar> places;
  for (const Dots& dots : shares) places.push_back(dots.cross);
  const std::optional<LateRecord> late = std::exchange(late_, {});
  if (late) places.push_back(late->rr.cross);
  Scalar::sum_over_parts(places, 2);
  if (!late) return true;
  record(late->rr.square, late->divisor, late->need, {}, late->rz);
  return running();
}

bool Monitor::running() {
  if (late_) return true;
  if (seen_.done == 0 && queued_ >= next_look_) look();
  if (queued_ >= limits_.max_iterations) release();
  return seen_.done == 0 && queued_ < limits_.max_iterations;
}

const MonitorState& Monitor::look() {
  if (seen_.done != 0) return seen_;
  const int reported = seen_.iterations;
  seen_ = read_value(layout_->device(0), state_of_part_[0]);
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

/// A CPU is never ahead of its host, and ranks meet there for every sum anyway.
bool Monitor::may_run_ahead() const {
  return layout_->is_all_on_peers() && layout_->device(0).kind() != DeviceKind::cpu;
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
  for (const Watch& watch : watches_) layout_->device(watch.part).set_skip_flag(watch.outer_flag);
}

}  // namespace yoke
