#pragma once

#include <chrono>
#include <functional>
#include <utility>

namespace yoke {

/// While one lives, an ordering or a factorisation on this thread calls its function several times
/// a second. The function may throw, which stops them; that is how Ctrl-C is heard.
class Heartbeat {
 public:
  static constexpr std::chrono::milliseconds interval{50};

  explicit Heartbeat(std::function<void()> on_beat)
      : on_beat_(std::move(on_beat)), outer_(std::exchange(innermost(), this)) {}
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() { innermost() = outer_; }

  /// Calls each function whose turn has come.
  static void beat() {
    for (Heartbeat* heart = innermost(); heart != nullptr; heart = heart->outer_) {
      if (Clock::now() < heart->next_) continue;
      heart->next_ = Clock::now() + interval;
      heart->on_beat_();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static Heartbeat*& innermost() {
    thread_local Heartbeat* heart = nullptr;
    return heart;
  }

  std::function<void()> on_beat_;
  Heartbeat* outer_;
  Clock::time_point next_ = Clock::now() + interval;
};

/// Runs `work` on another thread, while this one beats. If a beat throws, it calls `on_stop`, and
/// throws as soon as the work has ended or has met a beat of its own, which throws too. In that
/// case the work may run on for a while, so what it uses must outlive this call.
void run_beside_heartbeat(std::function<void()> work, const std::function<void()>& on_stop);

}  // namespace yoke
