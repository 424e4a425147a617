/* Yoke as the preconditioner of a PETSc solver, on any number of ranks. To use it in your program,
 * copy everything down to `use_yoke`. Yoke must be built with the same MPI as PETSc.
 *
 *   mpicc petsc_pcshell.c $(pkg-config --cflags --libs yoke PETSc)
 *   mpirun -n 2 ./a.out -ksp_monitor */
#include <petscksp.h>
#include <yoke/yoke.h>

#if !defined(PETSC_USE_REAL_DOUBLE) || defined(PETSC_USE_COMPLEX)
#error "This example needs a PETSc whose scalars are real doubles"
#endif

static PetscErrorCode check(PC pc, const yoke_solver* solver, int code) {
  PetscFunctionBeginUser;
  PetscCheck(code == YOKE_OK, PetscObjectComm((PetscObject)pc), PETSC_ERR_LIB, "yoke: %s",
             yoke_message(solver));
  PetscFunctionReturn(0);
}

/* PETSc calls this whenever the matrix has changed, and Yoke keeps what it can of its set-up. */
static PetscErrorCode set_up(PC pc) {
  yoke_solver* solver;
  Mat matrix, own_rows;
  PetscInt rows;
  const PetscInt *row_starts, *column_of;
  const PetscScalar* values;
  PetscBool done;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &solver));
  PetscCall(PCGetOperators(pc, NULL, &matrix));
  PetscCall(MatAIJGetLocalMat(matrix, &own_rows));
  PetscCall(
      MatGetRowIJ(own_rows, 0, PETSC_FALSE, PETSC_FALSE, &rows, &row_starts, &column_of, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "the matrix has no CSR arrays");
  PetscCall(MatSeqAIJGetArrayRead(own_rows, &values));
  int code = yoke_set_csr(solver, rows, row_starts[rows], row_starts, column_of, values,
                          sizeof(PetscInt) == 8 ? YOKE_INDEX_64 : 0);
  PetscCall(MatSeqAIJRestoreArrayRead(own_rows, &values));
  PetscCall(MatRestoreRowIJ(own_rows, 0, PETSC_FALSE, PETSC_FALSE, &rows, &row_starts, &column_of,
                            &done));
  PetscCall(MatDestroy(&own_rows));
  if (code == YOKE_OK) code = yoke_setup(solver);
  PetscCall(check(pc, solver, code));
  PetscFunctionReturn(0);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x) {
  yoke_solver* solver;
  PetscInt rows;
  const PetscScalar* b_values;
  PetscScalar* x_values;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &solver));
  PetscCall(VecGetLocalSize(b, &rows));
  PetscCall(VecGetArrayRead(b, &b_values));
  PetscCall(VecGetArrayWrite(x, &x_values));
  const int code = yoke_precondition(solver, rows, 1, b_values, x_values, 0);
  PetscCall(VecRestoreArrayWrite(x, &x_values));
  PetscCall(VecRestoreArrayRead(b, &b_values));
  PetscCall(check(pc, solver, code));
  PetscFunctionReturn(0);
}

static PetscErrorCode destroy(PC pc) {
  yoke_solver* solver;

  PetscFunctionBeginUser;
  PetscCall(PCShellGetContext(pc, &solver));
  yoke_destroy(solver);
  PetscFunctionReturn(0);
}

static PetscErrorCode use_yoke(PC pc) {
  yoke_solver* solver;
  MPI_Comm communicator = PetscObjectComm((PetscObject)pc);

  PetscFunctionBeginUser;
  PetscCheck(yoke_create(&solver) == YOKE_OK, PETSC_COMM_SELF, PETSC_ERR_MEM, "no Yoke solver");
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetName(pc, "Yoke"));
  PetscCall(PCShellSetContext(pc, solver));
  PetscCall(PCShellSetSetUp(pc, set_up));
  PetscCall(PCShellSetApply(pc, apply));
  PetscCall(PCShellSetDestroy(pc, destroy));
  PetscCall(check(pc, solver, yoke_set_communicator(solver, MPI_Comm_c2f(communicator))));
  PetscFunctionReturn(0);
}

static PetscErrorCode assemble_laplacian(PetscInt side, Mat* matrix) {
  const PetscInt rows = side * side;
  PetscInt first, last;

  PetscFunctionBeginUser;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, 5, NULL, 4, NULL,
                         matrix));
  PetscCall(MatGetOwnershipRange(*matrix, &first, &last));
  for (PetscInt row = first; row < last; ++row) {
    /* PETSc ignores entries with a negative column index. */
    const PetscInt columns[] = {row, row % side > 0 ? row - 1 : -1,
                                row % side < side - 1 ? row + 1 : -1, row - side,
                                row + side < rows ? row + side : -1};
    const PetscScalar values[] = {4, -1, -1, -1, -1};
    PetscCall(MatSetValues(*matrix, 1, &row, 5, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

/* The answer is all ones. Without a preconditioner, CG takes about 200 iterations. */
static PetscErrorCode solve_and_check(KSP ksp, Mat matrix) {
  Vec x, b;
  PetscReal error;
  PetscInt iterations;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(matrix, &x, &b));
  PetscCall(MatGetRowSum(matrix, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_2, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations, error %.1e\n", (int)iterations, error));
  PetscCheck(error < 1e-6 && iterations < 40, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "wrong or slow");
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(0);
}

int main(int count, char** arguments) {
  Mat matrix;
  KSP ksp;
  PC pc;

  PetscCall(PetscInitialize(&count, &arguments, NULL, NULL));
  PetscCall(assemble_laplacian(100, &matrix));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, matrix, matrix));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(use_yoke(pc));
  PetscCall(KSPSetFromOptions(ksp));

  PetscCall(solve_and_check(ksp, matrix));
  PetscCall(MatShift(matrix, 0.01));
  PetscCall(solve_and_check(ksp, matrix));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&matrix));
  PetscCall(PetscFinalize());
  return 0;
}
