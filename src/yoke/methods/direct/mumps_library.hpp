#pragma once

#include <dmumps_c.h>
#include <zmumps_c.h>

#include <functional>

// MUMPS is loaded at its first use. It keeps state in global variables, so one call runs at a time
// in the process.
namespace yoke {

/// The communicator of an instance of the sequential MUMPS. Any other is for the distributed one.
inline constexpr int no_communicator = -987654;

/// Loads the distributed MUMPS, if Yoke was built with one for its own MPI.
bool has_distributed_mumps();

/// Runs the job that the instance names, with so many threads. Throws ResourceError if MUMPS cannot
/// be loaded, and whatever a Heartbeat throws.
void run_mumps(DMUMPS_STRUC_C& instance, int threads);
void run_mumps(ZMUMPS_STRUC_C& instance, int threads);

/// Runs `clean_up`, which may call `run_mumps`, now or else after the call that is under way. It
/// never waits, since that call may be waiting for a lock of the caller's, such as Python's.
void when_mumps_is_free(std::function<void()> clean_up);

}  // namespace yoke
