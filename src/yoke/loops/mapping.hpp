#pragma once

#include "yoke/loops/balancer.hpp"
#include "yoke/loops/loop_runner.hpp"
#include "yoke/placement/hardware.hpp"

namespace yoke {

/// The devices of all ranks, how many parts each has, and when to time them. A part is a range of
/// tiles, and the devices take consecutive parts. All of it is collective.
class Mapping {
 public:
  /// `request.placement.parts` counts those of all ranks here.
  Mapping(const HardwareRequest& request, RanksPtr ranks, Index tiles, double bytes_a_part);

  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  [[nodiscard]] const std::vector<Device*>& devices() const { return devices_; }
  /// With tiles for rows.
  [[nodiscard]] LayoutPtr layout() const;
  [[nodiscard]] std::vector<loops::Share> shares(const Tiling& tiling) const;

  /// Returns whether parts must move. With no counts, the timings decide again.
  bool fix(const std::vector<int>& parts);
  /// Null unless this step is timed.
  LoopTimes* times() { return is_timing() ? &times_ : nullptr; }
  /// Returns whether parts must move.
  bool end_step();
  void note_move(double seconds) { move_seconds_ = ranks_->max(seconds); }

 private:
  [[nodiscard]] std::vector<Worker> survey(const HardwareRequest& request, double bytes_a_part);
  [[nodiscard]] std::vector<int> with_gpu_share(double share) const;
  [[nodiscard]] Index first_tile(int device) const;
  [[nodiscard]] bool is_timing() const { return !is_fixed_ && step_ >= first_timed_step_; }
  [[nodiscard]] Balancer::Timing agree_on_timing();

  RanksPtr ranks_;
  Hardware hardware_;
  std::vector<Device*> devices_;
  Layout pieces_;
  Index tiles_;
  int total_;
  std::vector<bool> is_gpu_;
  Balancer balancer_;
  std::vector<int> parts_;

  bool is_fixed_ = false;
  LoopTimes times_;
  // Steps count from the last timing.
  int step_ = 0;
  int first_timed_step_ = 2;
  int timed_steps_ = 3;
  double pause_seconds_ = 0;
  double move_seconds_ = 0;
};

}  // namespace yoke
