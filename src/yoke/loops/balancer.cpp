#include "yoke/loops/balancer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace yoke {
namespace {

// Timings are no better than this.
constexpr double least_gain = 0.05;

bool is_shared(const std::vector<int>& parts) {
  return std::ranges::count_if(parts, [](int count) { return count > 0; }) > 1;
}

}  // namespace

std::vector<int> allot(std::span<const Worker> workers, int parts) {
  std::vector<int> counts(workers.size());
  const auto with_one_more = [&](std::size_t w) {
    return std::tuple(counts[w] >= workers[w].most_parts, workers[w].is_spare,
                      (counts[w] + 1) * workers[w].seconds_a_part);
  };
  for (; parts > 0; --parts) {
    std::size_t best = 0;
    for (std::size_t w = 1; w < workers.size(); ++w) {
      if (with_one_more(w) < with_one_more(best)) best = w;
    }
    ++counts[best];
  }
  return counts;
}

double Balancer::seconds_with(const std::vector<int>& parts) const {
  double slowest = 0;
  for (std::size_t w = 0; w < parts.size(); ++w) {
    slowest = std::max(slowest, parts[w] * workers_[w].seconds_a_part);
  }
  return slowest + (is_shared(parts) ? exchange_seconds_ : 0);
}

bool Balancer::is_content() const {
  for (std::size_t w = 0; w < last_timed_.size(); ++w) {
    if (std::isfinite(last_timed_[w]) &&
        last_timed_[w] > (1 + 4 * least_gain) * workers_[w].seconds_a_part)
      return false;
  }
  return lost_seconds_ == 0;
}

std::optional<std::vector<int>> Balancer::advise(const std::vector<int>& parts,
                                                 const Timing& timing, double move_seconds) {
  // The first speeds are guesses that only compare, so idle workers get the scale of a busy one.
  if (last_timed_.empty()) {
    const auto w = std::ranges::max_element(parts) - parts.begin();
    const double scale = timing.busy_seconds[w] / parts[w] / workers_[w].seconds_a_part;
    for (Worker& worker : workers_) worker.seconds_a_part *= scale;
    last_timed_.assign(parts.size(), HUGE_VAL);
  }
  for (std::size_t w = 0; w < parts.size(); ++w) {
    if (parts[w] == 0) continue;
    // One slow timing may be a hiccup.
    const double timed = timing.busy_seconds[w] / parts[w];
    workers_[w].seconds_a_part = std::min(timed, std::exchange(last_timed_[w], timed));
  }
  if (is_shared(parts)) exchange_seconds_ = timing.exchange_seconds;

  const int total = std::accumulate(parts.begin(), parts.end(), 0);
  std::vector<int> best = allot(workers_, total);
  for (std::size_t w = 0; w < parts.size(); ++w) {
    if (workers_[w].is_spare || workers_[w].most_parts < total) continue;
    std::vector<int> alone(parts.size());
    alone[w] = total;
    if (seconds_with(alone) < seconds_with(best)) best = alone;
  }
  const double gain = seconds_with(parts) - seconds_with(best);
  lost_seconds_ = gain > least_gain * seconds_with(parts) ? lost_seconds_ + gain * timing.steps : 0;
  if (lost_seconds_ <= move_seconds) return std::nullopt;
  lost_seconds_ = 0;
  return best;
}

}  // namespace yoke
