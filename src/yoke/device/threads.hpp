#pragma once

#include <optional>

namespace yoke {

/// `OMP_NUM_THREADS`, or else the threads that this process has cores, CPU time and address space
/// for. It shares its cores among `on_cores` processes, and its control group among `in_group`.
int usable_threads(int on_cores = 1, int in_group = 1);

/// Sets the threads of the calling thread's loops that name no number, for a while.
class ThreadCount {
 public:
  /// With no number, those that are usable.
  explicit ThreadCount(std::optional<int> threads);
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount();

 private:
  int before_;
};

}  // namespace yoke
