#include "yoke/parts/launcher.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "yoke/core/error.hpp"
#include "yoke/parts/mpi_ranks.hpp"

namespace yoke {
namespace {

/// As Open MPI's launcher, those of the MPICH family, and srun announce it. Inside a batch script,
/// only srun sets the step's count.
long launched_tasks() {
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return std::getenv("PMIX_RANK") != nullptr ? 0 : 1;  // PMIx does not say how many.
}

[[noreturn]] void refuse_copies(long tasks, const char* cause) {
  throw ResourceError(fmt::format(
      "{} tasks were launched, but {}, so each would solve the whole system alone", tasks, cause));
}

}  // namespace

#ifdef YOKE_WITH_MPI
Launch::Launch() {
  const long tasks = launched_tasks();
  if (tasks == 1) return;
  int provided = 0;
  int size = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > 1) {
    ranks_ = make_mpi_ranks(MPI_COMM_WORLD);
    return;
  }
  MPI_Finalize();
  if (tasks > 1)
    refuse_copies(tasks, "MPI sees one (use the launcher of the MPI that Yoke was built with)");
}

Launch::~Launch() {
  const bool started = ranks_->size() > 1;
  ranks_.reset();
  if (started) MPI_Finalize();
}

RanksPtr ranks_of_communicator(int handle) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_started == 0 || has_ended != 0) {
    throw InputError(
        "a communicator needs MPI to be running, and to be the one Yoke was built with");
  }
  MPI_Comm communicator = MPI_Comm_f2c(handle);
  if (communicator == MPI_COMM_NULL || communicator == MPI_Comm{}) {
    throw InputError("the communicator is null, or is not what MPI_Comm_c2f returned");
  }
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size > 1 ? make_mpi_ranks(communicator) : single_rank();
}
#else
RanksPtr ranks_of_communicator(int /*handle*/) {
  throw ResourceError("this build of Yoke has no MPI: build it from source with your mpicc");
}

Launch::Launch() {
  if (const long tasks = launched_tasks(); tasks > 1) refuse_copies(tasks, "this build has no MPI");
}

Launch::~Launch() = default;
#endif

int default_threads(Ranks& ranks) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  int first_core = 0;
  while (first_core < CPU_SETSIZE - 1 && CPU_ISSET(first_core, &allowed) == 0) ++first_core;
  // Ranks that a launcher bound to cores of their own do not share them.
  const double own = ranks.node() * double{CPU_SETSIZE} + first_core;
  const std::vector<double> all = ranks.gather(own);
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  return std::max<int>(1, omp_get_max_threads() / std::count(all.begin(), all.end(), own));
}

}  // namespace yoke
