#include "boomer_amg.hpp"

#include <HYPRE_parcsr_ls.h>
#include <_hypre_parcsr_ls.h>

namespace yoke::bench {
namespace {

/// hypre's functions for one Krylov method.
struct KrylovMethod {
  HYPRE_Solver (*create)(HYPRE_Solver preconditioner);
  HYPRE_PtrToParSolverFcn set_up;
  HYPRE_PtrToParSolverFcn solve;
  HYPRE_Int (*get_iterations)(HYPRE_Solver, HYPRE_Int*);
  HYPRE_Int (*destroy)(HYPRE_Solver);
};

HYPRE_Solver create_preconditioned_cg(HYPRE_Solver amg) {
  HYPRE_Solver solver = create_cg(hypre_tolerance);
  HYPRE_ParCSRPCGSetPrecond(solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
  return solver;
}

HYPRE_Solver create_bicgstab(HYPRE_Solver amg) {
  HYPRE_Solver solver = nullptr;
  HYPRE_ParCSRBiCGSTABCreate(MPI_COMM_WORLD, &solver);
  HYPRE_ParCSRBiCGSTABSetTol(solver, hypre_tolerance);
  HYPRE_ParCSRBiCGSTABSetMaxIter(solver, hypre_max_iterations);
  HYPRE_ParCSRBiCGSTABSetPrecond(solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
  return solver;
}

constexpr KrylovMethod cg{create_preconditioned_cg, HYPRE_ParCSRPCGSetup, HYPRE_ParCSRPCGSolve,
                          HYPRE_ParCSRPCGGetNumIterations, HYPRE_ParCSRPCGDestroy};
constexpr KrylovMethod bicgstab{create_bicgstab, HYPRE_ParCSRBiCGSTABSetup,
                                HYPRE_ParCSRBiCGSTABSolve, HYPRE_ParCSRBiCGSTABGetNumIterations,
                                HYPRE_ParCSRBiCGSTABDestroy};

HYPRE_Solver create_amg(const BoomerAmgChoice& choice, int unknowns_per_node) {
  constexpr int extended_plus_i = 6;
  constexpr int weights_per_row = 4;
  HYPRE_Solver amg = nullptr;
  HYPRE_BoomerAMGCreate(&amg);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetTol(amg, 0);
  HYPRE_BoomerAMGSetNumFunctions(amg, unknowns_per_node);
  HYPRE_BoomerAMGSetStrongThreshold(amg, choice.strength);
  HYPRE_BoomerAMGSetCoarsenType(amg, static_cast<int>(choice.coarsening));
  HYPRE_BoomerAMGSetAggNumLevels(amg, choice.aggressive_levels);
  HYPRE_BoomerAMGSetInterpType(amg, extended_plus_i);
  HYPRE_BoomerAMGSetPMaxElmts(amg, weights_per_row);
  return amg;
}

/// hypre has no public way to ask for the levels' entries.
std::vector<LevelReport> levels_of(HYPRE_Solver amg) {
  const auto* data = reinterpret_cast<const hypre_ParAMGData*>(amg);
  std::vector<LevelReport> levels(hypre_ParAMGDataNumLevels(data));
  for (std::size_t level = 0; level < levels.size(); ++level) {
    hypre_ParCSRMatrix* matrix = hypre_ParAMGDataAArray(data)[level];
    hypre_ParCSRMatrixSetNumNonzeros(matrix);
    levels[level].rows = hypre_ParCSRMatrixGlobalNumRows(matrix);
    levels[level].entries = hypre_ParCSRMatrixNumNonzeros(matrix);
  }
  return levels;
}

}  // namespace

BoomerAmgChoice tuned_choice(std::string_view workload) {
  // HMIS lets the coarse levels of a flow grow to four times the matrix; PMIS, to under three.
  if (workload == "convection") {
    return {.symmetric = false, .coarsening = Coarsening::pmis, .strength = 0.5};
  }
  // hypre advises 0.5 in 3D, but it pays only where the coefficients vary.
  if (workload == "jumps") return {.strength = 0.5};
  return {};
}

BoomerAmgRun solve_with_boomer_amg(HypreSystem& system, const BoomerAmgChoice& choice) {
  const KrylovMethod& method = choice.symmetric ? cg : bicgstab;
  HYPRE_Solver amg = create_amg(choice, system.unknowns_per_node());
  HYPRE_Solver solver = method.create(amg);
  system.zero_x();

  const double start = time_when_all_arrive();
  method.set_up(solver, system.matrix(), system.rhs(), system.x());
  const double ready = time_when_all_arrive();
  method.solve(solver, system.matrix(), system.rhs(), system.x());
  const double done = time_when_all_arrive();

  BoomerAmgRun run{0, ready - start, done - ready, levels_of(amg)};
  method.get_iterations(solver, &run.iterations);
  method.destroy(solver);
  HYPRE_BoomerAMGDestroy(amg);
  HYPRE_ClearAllErrors();  // Not converging leaves a flag that would outlive this run.
  return run;
}

}  // namespace yoke::bench
