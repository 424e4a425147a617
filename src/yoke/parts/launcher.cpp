#include "yoke/parts/launcher.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "yoke/core/error.hpp"
#include "yoke/device/threads.hpp"
#include "yoke/parts/mpi_ranks.hpp"

namespace yoke {
namespace {

/// Of the first of these environment variables that is set.
std::optional<long> number_in(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return std::nullopt;
}

/// Whether this command was typed into the shell of `srun --pty`. It then has all the variables of
/// the step's first task, but no other task runs it. Steps started from that shell inherit
/// SLURM_PTY_PORT, so that alone does not tell.
bool is_typed_in_slurm_shell() {
  if (!number_in({"SLURM_PTY_PORT"}) || number_in({"SLURM_PROCID"}) > 0) return false;
  const auto task = static_cast<pid_t>(number_in({"SLURM_TASK_PID"}).value_or(0));
  if (task <= 0 || getsid(task) != getsid(0)) return true;
  // A task with a terminal leads its session. An interactive shell gives each command a process
  // group of its own, and a script does not.
  return getsid(0) == task && getpgrp() != task;
}

/// What the launcher has announced.
struct Tasks {
  long least = 1;
  bool is_exact = true;
  long own = 0;

  [[nodiscard]] bool are_one() const { return least == 1 && is_exact; }
};

/// A launcher may run within a step of Slurm's, so srun's variables come after those of others.
Tasks launched_tasks() {
  const auto exactly = [](long count, std::initializer_list<const char*> own) {
    return Tasks{count, true, number_in(own).value_or(0)};
  };
  // Some launchers tell a task only its number, and perhaps how many share its machine.
  const auto at_least = [](long own) {
    const long on_machine = number_in({"MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"}).value_or(1);
    return Tasks{std::max(own + 1, on_machine), false, own};
  };
  if (const auto count = number_in({"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"}))
    return exactly(*count, {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK"});
  // srun may set the variables of PMI, PMIx and PALS too, but this one is Hydra's alone.
  if (!number_in({"MPI_LOCALNRANKS"}) && is_typed_in_slurm_shell()) return {};
  if (const auto count = number_in({"PMI_SIZE"})) return exactly(*count, {"PMI_RANK"});
  if (number_in({"PMI_PORT"})) return at_least(number_in({"PMI_ID"}).value_or(0));
  // Inside a batch script, only srun sets the step's count.
  if (const auto count = number_in({"SLURM_STEP_NUM_TASKS"}))
    return exactly(*count, {"SLURM_PROCID"});
  if (const auto own = number_in({"PALS_RANKID", "PMIX_RANK"})) return at_least(*own);
  return {};
}

void refuse_copies(const Tasks& tasks, const char* cause) {
  if (tasks.least <= 1) return;
  throw ResourceError(
      fmt::format("{}{} tasks were launched, but {}, so each would solve the whole system alone",
                  tasks.is_exact ? "" : "at least ", tasks.least, cause));
}

}  // namespace

bool is_first_task() { return launched_tasks().own == 0; }

#ifdef YOKE_WITH_MPI
Launch::Launch() {
  const Tasks tasks = launched_tasks();
  if (tasks.are_one()) return;
  int provided = 0;
  int size = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > 1) {
    ranks_ = make_mpi_ranks(MPI_COMM_WORLD);
    return;
  }
  MPI_Finalize();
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

Launch::Launch() { refuse_copies(launched_tasks(), "this build has no MPI"); }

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
  const auto on_cores = std::ranges::count(all, own);
  const auto on_machine = std::ranges::count_if(
      all, [&](double other) { return static_cast<long>(other) / CPU_SETSIZE == ranks.node(); });
  return usable_threads(static_cast<int>(on_cores), static_cast<int>(on_machine));
}

}  // namespace yoke
