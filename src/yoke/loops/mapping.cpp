#include "yoke/loops/mapping.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "yoke/io/errors.hpp"

namespace yoke {
namespace {

// A timed step waits for each launch, so timings are short, and rarer while nothing changes.
constexpr double timing_seconds = 0.02;
constexpr double shortest_pause_seconds = 0.05;
constexpr double longest_pause_seconds = 1;

std::vector<Device*> devices_of(const Hardware& hardware) {
  std::vector<Device*> devices{&hardware.cpu()};
  for (const auto& gpu : hardware.gpus()) devices.push_back(gpu.get());
  return devices;
}

bool has_a_choice(std::span<const Worker> workers) {
  return std::ranges::count(workers, false, &Worker::is_spare) > 1;
}

}  // namespace

Mapping::Mapping(const HardwareRequest& request, RanksPtr ranks, Index tiles, double bytes_a_part)
    : ranks_(std::move(ranks)),
      hardware_(request, *ranks_),
      devices_(devices_of(hardware_)),
      pieces_(devices_, {}, ranks_),
      tiles_(tiles),
      total_(*request.placement.parts),
      balancer_(survey(request, bytes_a_part)),
      times_{std::vector<double>(devices_.size())} {
  const std::optional<double> share = request.placement.gpu_share;
  parts_ = share ? with_gpu_share(*share) : allot(balancer_.workers(), total_);
  is_fixed_ = share || !has_a_choice(balancer_.workers());
}

std::vector<Worker> Mapping::survey(const HardwareRequest& request, double bytes_a_part) {
  // Beside a GPU, a CPU gains a few percent at most, so it works only if it is asked to.
  const bool has_gpus = ranks_->any(!hardware_.gpus().empty());
  const bool cpu_is_spare = !hardware_.offers_cpu() || (has_gpus && request.devices == "auto");
  const bool is_mixed = ranks_->any(has_gpus && !cpu_is_spare);

  constexpr int figures = 4;
  std::vector<double> all(figures * pieces_.pieces());
  for (int p = 0; p < pieces_.parts(); ++p) {
    Device& device = *devices_[p];
    const bool is_gpu = device.kind() != DeviceKind::cpu;
    const int sharers = is_gpu ? hardware_.gpu_sharers() : 1;
    const double speed = is_mixed ? throughput(hardware_.speed(device))
                         : is_gpu ? 1
                                  : as_host(device).threads();
    double fitting = total_;
    if (is_gpu) {
      const auto cap = request.placement.gpu_memory;
      if (cap) device.limit_memory(cap->count / sharers);
      fitting = std::min(fitting, device.available_bytes() / bytes_a_part / (cap ? 1 : sharers));
    }
    std::ranges::copy(std::array{sharers / speed, fitting, !is_gpu && cpu_is_spare ? 1.0 : 0.0,
                                 is_gpu ? 1.0 : 0.0},
                      all.begin() + figures * pieces_.piece(p));
  }
  ranks_->reduce(all, static_cast<int>(all.size()));
  std::vector<Worker> workers;
  for (std::size_t k = 0; k < all.size(); k += figures) {
    workers.push_back({all[k], static_cast<int>(all[k + 1]), all[k + 2] != 0});
    is_gpu_.push_back(all[k + 3] != 0);
  }
  return workers;
}

std::vector<int> Mapping::with_gpu_share(double share) const {
  const bool has_gpus = std::ranges::count(is_gpu_, true) > 0;
  const int on_gpus = has_gpus ? static_cast<int>(std::lround(share * total_)) : 0;
  std::vector<int> parts(is_gpu_.size());
  for (const bool gpus : {true, false}) {
    std::vector<Worker> workers(balancer_.workers().begin(), balancer_.workers().end());
    for (std::size_t w = 0; w < parts.size(); ++w) {
      workers[w].is_spare = is_gpu_[w] != gpus;
    }
    std::ranges::transform(parts, allot(workers, gpus ? on_gpus : total_ - on_gpus), parts.begin(),
                           std::plus());
  }
  return parts;
}

Index Mapping::first_tile(int device) const {
  return static_cast<Index>(
      std::accumulate(parts_.begin(), parts_.begin() + device, GlobalIndex{0}) * tiles_ / total_);
}

LayoutPtr Mapping::layout() const {
  std::vector<Index> tiles(devices_.size());
  for (int p = 0; p < pieces_.parts(); ++p)
    tiles[p] = first_tile(pieces_.piece(p + 1)) - first_tile(pieces_.piece(p));
  return pieces_.with_rows(tiles);
}

std::vector<loops::Share> Mapping::shares(const Tiling& tiling) const {
  std::vector<loops::Share> shares(parts_.size());
  for (int w = 0; w < std::ssize(shares); ++w) {
    shares[w] = {pieces_.rank_of(w), is_gpu_[w], parts_[w],
                 tiling.first_element(first_tile(w + 1)) - tiling.first_element(first_tile(w))};
  }
  return shares;
}

bool Mapping::fix(const std::vector<int>& parts) {
  if (parts.empty()) {
    is_fixed_ = !has_a_choice(balancer_.workers());
  } else if (parts.size() != parts_.size() || std::ranges::min(parts) < 0 ||
             std::accumulate(parts.begin(), parts.end(), GlobalIndex{0}) != total_) {
    io::refuse("a mapping needs {} counts, one for each device, that add up to {} parts; not [{}]",
               parts_.size(), total_, fmt::join(parts, ", "));
  } else {
    is_fixed_ = true;
  }
  step_ = 0;
  first_timed_step_ = 2;
  times_ = {std::vector<double>(devices_.size())};
  return !parts.empty() && std::exchange(parts_, parts) != parts;
}

Balancer::Timing Mapping::agree_on_timing() {
  const LoopTimes own = std::exchange(times_, {std::vector<double>(devices_.size())});
  std::vector<double> all(parts_.size() + 1);
  for (int p = 0; p < pieces_.parts(); ++p)
    all[pieces_.piece(p)] = own.busy_seconds[p] / timed_steps_;
  // The slowest rank waits for no other, so its time is that of the messages themselves.
  const bool works = std::ranges::max(own.busy_seconds) > 0;
  all.back() = works ? -own.exchange_seconds / timed_steps_ : -HUGE_VAL;
  ranks_->reduce(all, static_cast<int>(parts_.size()));
  return {{all.begin(), all.end() - 1}, -all.back(), static_cast<double>(step_)};
}

bool Mapping::end_step() {
  if (is_fixed_ || ++step_ < first_timed_step_ + timed_steps_) return false;
  const Balancer::Timing timing = agree_on_timing();
  step_ = 0;
  if (!std::isfinite(timing.exchange_seconds)) return false;  // No loop ran.

  const std::optional<std::vector<int>> better = balancer_.advise(parts_, timing, move_seconds_);
  if (better) parts_ = *better;
  pause_seconds_ =
      balancer_.is_content() && !better
          ? std::clamp(2 * pause_seconds_, shortest_pause_seconds, longest_pause_seconds)
          : shortest_pause_seconds;
  const auto steps_in = [&](double seconds) {
    return static_cast<int>(std::clamp(seconds / balancer_.seconds_with(parts_), 2.0, 1e6));
  };
  first_timed_step_ = steps_in(pause_seconds_);
  timed_steps_ = steps_in(timing_seconds);
  return better.has_value();
}

}  // namespace yoke
