#pragma once

#include "yoke/device/threads.hpp"
#include "yoke/physics/stencil/case.hpp"

namespace yoke {

/// The state of one run of a stencil case. solve.cpp decides which of the functions below to call.
struct StencilRun {
  /// Both must outlive it.
  StencilRun(const StencilCase& given, const RunOptions& options);

  /// Refuses a grid before anything of its size is compiled or allocated.
  void check_memory(double needed, double available, std::string_view limiter) const;

  const StencilCase& given;
  const RunOptions& options;
  Ranks& ranks;
  stencil::Problem problem;
  stencil::Box unknowns;
  int threads;
  ThreadCount host_threads{threads};
  std::string gpu_obstacle;  // Why a GPU that would have been faster was not used.
  Outcome outcome;
  stencil::Values field;  // At all corners, on the first rank.
};

/// Compiles and runs the generated multigrid, on this rank and one device: of a list, the first
/// GPU. If the kernels cannot be compiled and the caller `has_fallback`, it returns why.
std::string solve_generated(StencilRun& run, const Settings& settings, bool has_fallback);

/// Collective: assembles a linear stencil's matrix for the sparse solvers. The report gives the
/// `cause` in its choice, and if it `warns` in a warning too.
void solve_sparse(StencilRun& run, const Settings& settings, const std::string& cause, bool warns);

/// On the first rank: the extrema, the probes and the errors.
void add_stencil_findings(StencilRun& run);

/// Collective: gives every rank the first one's verdict and findings.
void share_with_ranks(StencilRun& run);

}  // namespace yoke
