#pragma once

#include "yoke/parts/ranks.hpp"

namespace yoke {

/// For a program's `main`: starts MPI if mpirun or srun started several tasks, and ends it.
/// The library itself never does either.
class Launch {
 public:
  /// Throws ResourceError if the tasks cannot find each other.
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  [[nodiscard]] const RanksPtr& ranks() const { return ranks_; }

 private:
  RanksPtr ranks_ = single_rank();
};

/// Whether this process is alone or its launcher's first task, as far as is known without MPI.
bool is_first_task();

/// Collective: the ranks of a communicator that the caller's MPI has made, given as Fortran knows
/// it.
RanksPtr ranks_of_communicator(int handle);

/// `OMP_NUM_THREADS`, or else this rank's share of the cores and CPU time.  Collective.
int default_threads(Ranks& ranks);

}  // namespace yoke
