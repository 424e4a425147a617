#include "yoke/device/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>

#include "yoke/core/control_groups.hpp"
#include "yoke/core/host_memory.hpp"

namespace yoke {
namespace {

// A thread reserves 8 MiB for its stack and 64 MiB for its heap. Most of a limited address space
// must be left for the solve.
constexpr double address_bytes_per_thread = 256 << 20;

}  // namespace

int usable_threads(int on_cores, int in_group) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  // It is rounded down, since threads that outrun the quota are all stopped until the next period.
  const double threads =
      std::min({1.0 * omp_get_max_threads() / on_cores, own_control_groups().cores() / in_group,
                process_memory_bytes() / address_bytes_per_thread});
  return std::max(1, static_cast<int>(threads));
}

ThreadCount::ThreadCount(std::optional<int> threads) : before_(omp_get_max_threads()) {
  omp_set_num_threads(threads ? *threads : usable_threads());
}

ThreadCount::~ThreadCount() { omp_set_num_threads(before_); }

}  // namespace yoke
