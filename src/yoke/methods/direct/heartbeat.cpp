#include "yoke/methods/direct/heartbeat.hpp"

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "yoke/core/error.hpp"

namespace yoke {

void run_beside_heartbeat(std::function<void()> work, const std::function<void()>& on_stop) {
  struct Shared {
    std::atomic<bool> is_stopped = false;
    std::once_flag once;
    std::promise<void> lets_go;  // When the work ends, or has heard the stop.
    std::exception_ptr error;
  };
  const auto shared = std::make_shared<Shared>();
  const std::future<void> is_free = shared->lets_go.get_future();
  std::thread worker([shared, work = std::move(work)] {
    const auto let_go = [&] { std::call_once(shared->once, [&] { shared->lets_go.set_value(); }); };
    const Heartbeat heartbeat([&] {
      if (!shared->is_stopped) return;
      let_go();
      throw Stopped("interrupted");
    });
    try {
      work();
    } catch (...) {
      shared->error = std::current_exception();
    }
    let_go();
  });

  try {
    while (is_free.wait_for(Heartbeat::interval) != std::future_status::ready) Heartbeat::beat();
  } catch (...) {
    shared->is_stopped = true;
    on_stop();
    is_free.wait();
    worker.detach();
    throw;
  }
  worker.join();
  if (shared->error != nullptr) std::rethrow_exception(shared->error);
}

}  // namespace yoke
