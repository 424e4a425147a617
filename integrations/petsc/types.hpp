// The two types that the plug-in adds to PETSc.
#pragma once

#include "solver.hpp"

namespace yoke::petsc {

inline constexpr const char* type_name = "yoke";

PetscErrorCode create_pc(PC pc);
PetscErrorCode create_ksp(KSP ksp);

/// `pc` has Yoke's type.
Solver& solver_of(PC pc);

}  // namespace yoke::petsc
