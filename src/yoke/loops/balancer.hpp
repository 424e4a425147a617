#pragma once

#include <optional>
#include <span>
#include <vector>

// Which device gets how many parts. Each rank works it out from the same figures.
namespace yoke {

/// One device of any rank.
struct Worker {
  double seconds_a_part = 1;
  int most_parts = 0;     // That its memory holds.
  bool is_spare = false;  // It gets only what fits nowhere else.
};

/// The counts with which the slowest is done soonest.
std::vector<int> allot(std::span<const Worker> workers, int parts);

/// Decides from timed steps when parts should move, and where.
class Balancer {
 public:
  explicit Balancer(std::vector<Worker> workers) : workers_(std::move(workers)) {}

  struct Timing {
    std::vector<double> busy_seconds;  // Of each worker, in one step.
    double exchange_seconds = 0;       // Of one step, as far as no work hides them.
    double steps = 0;                  // Since the last timing.
  };

  /// A better mapping, once staying with `parts` has lost as much time as a move takes.
  std::optional<std::vector<int>> advise(const std::vector<int>& parts, const Timing& timing,
                                         double move_seconds);

  /// Whether the last timing showed nothing to gain, and no worker newly slow.
  [[nodiscard]] bool is_content() const;
  [[nodiscard]] std::span<const Worker> workers() const { return workers_; }
  /// Of one step with this mapping, by the last timings.
  [[nodiscard]] double seconds_with(const std::vector<int>& parts) const;

 private:
  std::vector<Worker> workers_;  // An idle one keeps its last known speed.
  std::vector<double> last_timed_;
  double exchange_seconds_ = 0;
  double lost_seconds_ = 0;
};

}  // namespace yoke
