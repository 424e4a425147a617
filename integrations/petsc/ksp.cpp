// -ksp_type yoke: a whole solve, which Yoke plans and verifies.
#include <petsc/private/kspimpl.h>

#include "report.hpp"
#include "solve.hpp"
#include "types.hpp"

namespace yoke::petsc {
namespace {

/// The index sets of a fieldsplit preconditioner that is about to be replaced.
IndexSets splits_of(PC pc) {
  if (!has_type(pc, PCFIELDSPLIT)) return {};
  // With a Schur complement, it would count its splits only once it is set up.
  check(PCFieldSplitSetType(pc, PC_COMPOSITE_ADDITIVE));
  PetscInt count = 0;
  KSP* solvers = nullptr;
  check(PCFieldSplitGetSubKSP(pc, &count, &solvers));
  check(PetscFree(solvers));
  IndexSets sets;
  for (PetscInt k = 0; k < count; ++k) {
    IS rows = nullptr;
    check(PCFieldSplitGetISByIndex(pc, k, &rows));
    if (rows != nullptr) sets.emplace_back(rows);
  }
  return sets;
}

/// Gives the KSP's preconditioner Yoke's type, since any other would be set up for nothing. A
/// program may change the type at any time, so each entry point does this.
Solver& take_over_pc(KSP ksp) {
  PC pc = nullptr;
  check(KSPGetPC(ksp, &pc));
  const IndexSets splits = splits_of(pc);
  check(PCSetType(pc, type_name));
  Solver& solver = solver_of(pc);
  for (IS rows : splits) solver.add_field(rows);
  solver.set_solves(true);
  return solver;
}

bool has_own_pc(KSP ksp) { return ksp->pc != nullptr && has_type(ksp->pc, type_name); }

/// PETSc sets the preconditioner up next, which does the work.
PetscErrorCode set_up(KSP ksp) {
  return guarded([&] {
    take_over_pc(ksp).read_options();
    // Whatever was asked for, these are what monitors get.
    ksp->normtype = KSP_NORM_UNPRECONDITIONED;
    ksp->pc_side = PC_LEFT;
  });
}

PetscErrorCode solve(KSP ksp) {
  return guarded([&] {
    const bool is_replaced = !has_own_pc(ksp);
    Solver& solver = take_over_pc(ksp);
    if (is_replaced) solver.read_options();
    solve_for(ksp, solver);
  });
}

PetscErrorCode view(KSP ksp, PetscViewer viewer) {
  return guarded([&] {
    if (!has_type(viewer, PETSCVIEWERASCII) || !has_own_pc(ksp)) return;
    yoke_solver* handle = solver_of(ksp->pc).handle();
    if (handle == nullptr) return;
    const auto print = [&](const char* label, const std::string& text) {
      if (!text.empty()) check(PetscViewerASCIIPrintf(viewer, "  %s: %s\n", label, text.c_str()));
    };
    const Report report = parse_report(yoke_report(handle));
    print("choice", report.choice);
    print("device", report.device);
    print("kept of the set-up", report.kept);
    print("last solve", report.message);
    for (const std::string& warning : report.warnings) print("warning", warning);
  });
}

PetscErrorCode destroy(KSP ksp) {
  return guarded([&] {
    if (has_own_pc(ksp)) solver_of(ksp->pc).set_solves(false);
  });
}

}  // namespace

PetscErrorCode create_ksp(KSP ksp) {
  return guarded([&] {
    // A program that was written for another method may ask for any of these.
    for (const KSPNormType norm :
         {KSP_NORM_NONE, KSP_NORM_PRECONDITIONED, KSP_NORM_UNPRECONDITIONED, KSP_NORM_NATURAL}) {
      for (const PCSide side : {PC_LEFT, PC_RIGHT, PC_SYMMETRIC}) {
        const bool is_own = norm == KSP_NORM_UNPRECONDITIONED && side == PC_LEFT;
        check(KSPSetSupportedNorm(ksp, norm, side, is_own ? 2 : 1));
      }
    }
    ksp->data = nullptr;
    ksp->setupnewmatrix = PETSC_TRUE;
    ksp->ops->setup = set_up;
    ksp->ops->solve = solve;
    ksp->ops->view = view;
    ksp->ops->destroy = destroy;
    ksp->ops->setfromoptions = [](KSP own, auto) {
      return guarded([&] { take_over_pc(own).read_options(); });
    };
    take_over_pc(ksp);
  });
}

}  // namespace yoke::petsc
