// -pc_type yoke: one application of Yoke's preconditioner.
#include <petsc/private/pcimpl.h>

#include "types.hpp"

namespace yoke::petsc {
namespace {

PetscErrorCode set_up(PC pc) {
  return guarded(
      [&] { check(PCSetFailedReason(pc, solver_of(pc).set_up() ? PC_NOERROR : PC_SETUP_ERROR)); });
}

template <bool IsTransposed>
PetscErrorCode apply(PC pc, Vec b, Vec x) {
  return guarded([&] {
    if (solver_of(pc).precondition(b, x, IsTransposed)) return;
    // This is how PETSc's methods learn of a preconditioner's failure.
    check(PCSetFailedReason(pc, PC_SETUP_ERROR));
    check(VecSetInf(x));
  });
}

PetscErrorCode warn_of_preonly(PC pc, KSP ksp, Vec /*b*/, Vec /*x*/) {
  return guarded([&] {
    if (has_type(ksp, KSPPREONLY) && !is_inner_solver(ksp) && solver_of(pc).may_warn()) {
      warn(ranks_of(pc),
           "-ksp_type preonly applies the preconditioner once, and one cycle is no solve, whatever "
           "PETSc reports. Use -ksp_type yoke");
    }
  });
}

PetscErrorCode view(PC pc, PetscViewer viewer) {
  return guarded([&] {
    if (has_type(viewer, PETSCVIEWERASCII)) solver_of(pc).view(viewer);
  });
}

PetscErrorCode set_coordinates(PC pc, PetscInt dimension, PetscInt nodes, PetscReal* values) {
  return guarded([&] { solver_of(pc).set_coordinates(dimension, nodes, values); });
}

PetscErrorCode add_field(PC pc, const char* /*name*/, IS rows) {
  return guarded([&] { solver_of(pc).add_field(rows); });
}

/// PETSc finds these by name, and ignores the call where a type has none.
void offer_hints(PC pc, bool is_offered) {
  check(PetscObjectComposeFunction(object(pc), "PCSetCoordinates_C",
                                   is_offered ? set_coordinates : nullptr));
  check(PetscObjectComposeFunction(object(pc), "PCFieldSplitSetIS_C",
                                   is_offered ? add_field : nullptr));
}

PetscErrorCode destroy(PC pc) {
  return guarded([&] {
    delete static_cast<Solver*>(std::exchange(pc->data, nullptr));
    offer_hints(pc, false);
  });
}

}  // namespace

Solver& solver_of(PC pc) { return *static_cast<Solver*>(pc->data); }

PetscErrorCode create_pc(PC pc) {
  return guarded([&] {
    pc->data = new Solver(pc);
    pc->ops->setup = set_up;
    // Each solve calls this before it looks for a failure, which new values may have mended.
    pc->ops->setuponblocks = PCSetUp;
    pc->ops->apply = apply<false>;
    pc->ops->applytranspose = apply<true>;
    pc->ops->presolve = warn_of_preonly;
    pc->ops->view = view;
    pc->ops->destroy = destroy;
    pc->ops->reset = [](PC own) { return guarded([&] { solver_of(own).reset(); }); };
    // The set-up reads them too, but some programs remove their options before it.
    pc->ops->setfromoptions = [](PC own, auto) {
      return guarded([&] { solver_of(own).read_options(); });
    };
    offer_hints(pc, true);
  });
}

}  // namespace yoke::petsc
