#include <omp.h>
#include <pthread.h>

namespace yoke {
namespace {

/// GNU's OpenMP keeps its threads between loops, and a forked child would wait for threads that
/// only its parent has. The next loop of either process starts new ones.
void end_idle_threads() { omp_pause_resource_all(omp_pause_soft); }

[[gnu::constructor]] void end_idle_threads_before_forks() {
  pthread_atfork(end_idle_threads, nullptr, nullptr);
}

}  // namespace
}  // namespace yoke
