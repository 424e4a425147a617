#include "yoke/methods/direct/mumps_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "yoke/core/control_groups.hpp"
#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"
#include "yoke/device/threads.hpp"
#include "yoke/methods/direct/heartbeat.hpp"

namespace yoke {
namespace {

// OpenBLAS reserves up to two buffers of 128 MiB for each thread, and retries for ever if it
// cannot.
constexpr std::size_t blas_bytes_per_thread = std::size_t{260} << 20;
constexpr std::size_t library_bytes = std::size_t{64} << 20;
constexpr int openblas_with_own_threads = 1;

bool has_address_space_for(std::size_t bytes) {
  void* const space = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return space != MAP_FAILED && munmap(space, bytes) == 0;
}

/// As it is loaded, OpenBLAS starts threads or reserves buffers for every core, unless its
/// variables say otherwise. `setenv` would race with other threads' `getenv`, so the list of
/// variables is replaced for that moment by one that is never freed.
class BlasEnvironment {
 public:
  BlasEnvironment() {
    static auto& lists = *new std::list<std::vector<const char*>>;
    std::vector<const char*>& variables = lists.emplace_back();
    variables = {"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1"};
    for (char** variable = environ; *variable != nullptr; ++variable)
      variables.push_back(*variable);
    variables.push_back(nullptr);
    environ = own_ = const_cast<char**>(variables.data());
  }
  BlasEnvironment(const BlasEnvironment&) = delete;
  BlasEnvironment& operator=(const BlasEnvironment&) = delete;
  ~BlasEnvironment() {
    if (environ == own_) environ = before_;
  }

 private:
  char** before_ = environ;
  char** own_;
};

bool is_in_process(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol) != nullptr; }

class MumpsLibrary {
 public:
  MumpsLibrary(const char* file, bool prefers_own_symbols) {
    if (!has_address_space_for(library_bytes + blas_bytes_per_thread)) {
      throw ResourceError(fmt::format(
          "out of memory: the direct solver's libraries need {} MiB more of the {:.2f} GiB{}",
          (library_bytes + blas_bytes_per_thread) >> 20, host_memory_bytes() / 0x1p30,
          host_memory_limiter()));
    }
    const BlasEnvironment environment;
    // Sanitizers replace dlopen, and then the search path of the caller is lost.
    module_ = dlmopen(LM_ID_BASE, file, RTLD_NOW | (prefers_own_symbols ? RTLD_DEEPBIND : 0));
    if (module_ == nullptr) {
      throw ResourceError(fmt::format("the direct solver cannot load MUMPS: {}", dlerror()));
    }
    find(real_, "dmumps_c");
    find(complex_, "zmumps_c");
    find(watch_, "yoke_watch_products");
    find(blas_threading_, "openblas_get_parallel");
    find(blas_threads_, "openblas_get_num_threads");
    find(set_blas_threads_, "openblas_set_num_threads");
    find(solve_triangle_, "dtrsm_");
  }

  /// Whether it was linked to the library that the process has for that symbol.
  [[nodiscard]] bool shares(const char* symbol) const {
    return dlsym(module_, symbol) == dlsym(RTLD_DEFAULT, symbol);
  }

  template <class Instance>
  void run(Instance& instance, int threads, bool (*should_stop)()) {
    const ThreadCount callers(1);
    if (process_memory_bytes() != no_limit) threads = reserve_buffers(threads);
    const ThreadCount own(threads);
    // NumPy may have loaded an OpenBLAS that takes no notice of OpenMP.
    const int before = blas_threading_() == openblas_with_own_threads ? blas_threads_() : threads;
    if (before != threads) set_blas_threads_(threads);
    watch_(should_stop);
    if constexpr (std::is_same_v<Instance, DMUMPS_STRUC_C>) {
      real_(&instance);
    } else {
      complex_(&instance);
    }
    watch_(nullptr);
    if (before != threads) set_blas_threads_(before);
  }

 private:
  template <class Function>
  void find(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(module_, name));
    if (function == nullptr) {
      throw ResourceError(fmt::format("the direct solver cannot load MUMPS: {}", dlerror()));
    }
  }

  /// Has OpenBLAS take its buffers while there is room for them. Returns for how many threads.
  int reserve_buffers(int threads) {
    while (threads > std::max(1, reserved_) &&
           !has_address_space_for(2 * (threads - reserved_) * blas_bytes_per_thread)) {
      threads = std::max(1, threads / 2);
    }
    if (threads <= reserved_) return threads;
    set_blas_threads_(reserved_ = threads);
    const int size = 1;
    const double one = 1;
    double x = 1;
    solve_triangle_("L", "L", "N", "N", &size, &size, &one, &one, &size, &x, &size);
    return threads;
  }

  void* module_;
  int reserved_ = 0;
  void (*real_)(DMUMPS_STRUC_C*) = nullptr;
  void (*complex_)(ZMUMPS_STRUC_C*) = nullptr;
  void (*watch_)(bool (*)()) = nullptr;
  int (*blas_threading_)() = nullptr;
  int (*blas_threads_)() = nullptr;
  void (*set_blas_threads_)(int) = nullptr;
  void (*solve_triangle_)(const char*, const char*, const char*, const char*, const int*,
                          const int*, const double*, const double*, const int*, double*,
                          const int*) = nullptr;
};

/// What all threads share. It is never destroyed, since a solver may be a static object too.
struct MumpsTurns {
  std::recursive_timed_mutex turn;
  bool is_running = false;  // Guarded by `turn`, as are the next three.
  std::exception_ptr stop;
  std::optional<MumpsLibrary> sequential;
  std::optional<MumpsLibrary> distributed;
  std::mutex list;
  std::vector<std::function<void()>> clean_ups;

  static MumpsTurns& get() {
    static auto* const turns = new MumpsTurns;
    return *turns;
  }

  /// The caller's own MPI, MUMPS or BLAS must not take the place of the module's. Without them the
  /// usual binding is kept, since a deep one also bypasses what sanitizers and profilers replace.
  MumpsLibrary& loaded_sequential() {
    if (sequential) return *sequential;
    return sequential.emplace("libyoke_mumps.so",
                              is_in_process("mpi_bcast_") || is_in_process("mumps_abort_") ||
                                  is_in_process("dgemm_") || is_in_process("dtrsm_"));
  }

  void clean_up() {
    std::vector<std::function<void()>> due;
    if (const std::lock_guard lock(list); true) due.swap(clean_ups);
    for (const auto& task : due) task();
  }
};

/// No exception may pass through MUMPS.
bool should_mumps_stop() {
  try {
    Heartbeat::beat();
    return false;
  } catch (...) {
    MumpsTurns::get().stop = std::current_exception();
    return true;
  }
}

template <class Instance>
void run_in_turn(Instance& instance, int threads) {
  MumpsTurns& turns = MumpsTurns::get();
  std::unique_lock lock(turns.turn, std::defer_lock);
  while (!lock.try_lock_for(Heartbeat::interval)) Heartbeat::beat();
  if (turns.is_running)
    throw InputError("a callback cannot use the direct solver while it factors");
  MumpsLibrary& library =
      instance.comm_fortran == no_communicator ? turns.loaded_sequential() : *turns.distributed;
  turns.is_running = true;
  library.run(instance, threads, should_mumps_stop);
  turns.is_running = false;
  const std::exception_ptr stop = std::exchange(turns.stop, nullptr);
  turns.clean_up();
  if (stop != nullptr) std::rethrow_exception(stop);
}

}  // namespace

bool has_distributed_mumps() {
  static const bool has_loaded = [] {
    // It must share all of MPI's symbols with the process, so it cannot be shielded from another
    // MUMPS there.
    if (is_in_process("mumps_abort_")) return false;
    MumpsTurns& turns = MumpsTurns::get();
    const std::lock_guard lock(turns.turn);
    try {
      return turns.distributed.emplace("libyoke_mumps_mpi.so", false).shares("PMPI_Comm_dup");
    } catch (const ResourceError&) {
      return false;
    }
  }();
  return has_loaded;
}

void run_mumps(DMUMPS_STRUC_C& instance, int threads) { run_in_turn(instance, threads); }
void run_mumps(ZMUMPS_STRUC_C& instance, int threads) { run_in_turn(instance, threads); }

void when_mumps_is_free(std::function<void()> clean_up) {
  MumpsTurns& turns = MumpsTurns::get();
  if (const std::lock_guard lock(turns.list); true) turns.clean_ups.push_back(std::move(clean_up));
  const std::unique_lock lock(turns.turn, std::try_to_lock);
  if (lock && !turns.is_running) turns.clean_up();
}

}  // namespace yoke
