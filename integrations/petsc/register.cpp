#include "types.hpp"

// PETSc derives this name from that of the library's file.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" YOKE_API PetscErrorCode PetscDLLibraryRegister_yoke_petsc() {
  using namespace yoke::petsc;
  return guarded([] {
    check(PCRegister(type_name, create_pc));
    check(KSPRegister(type_name, create_ksp));
  });
}
