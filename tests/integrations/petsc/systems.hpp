// Systems with known solutions, in PETSc's objects.
#pragma once

#include <gtest/gtest.h>
#include <petscksp.h>

#include <cmath>
#include <functional>
#include <string>

#include "../../../integrations/petsc/calls.hpp"

namespace yoke::petsc {

/// Calls `add(column, value)` for each entry of a row.
using Row = std::function<void(PetscInt row, const std::function<void(PetscInt, double)>& add)>;

inline Owned<Mat> assemble(PetscInt rows, PetscInt columns, const Row& row_of,
                           PetscInt block_size = 1, PetscInt own_rows = PETSC_DECIDE) {
  Owned<Mat> matrix;
  check(MatCreate(PETSC_COMM_WORLD, matrix.place()));
  check(MatSetSizes(matrix, own_rows, own_rows, rows, columns));
  check(MatSetBlockSize(matrix, block_size));
  check(MatSetType(matrix, MATAIJ));
  check(MatSeqAIJSetPreallocation(matrix, 20, nullptr));
  check(MatMPIAIJSetPreallocation(matrix, 20, nullptr, 20, nullptr));
  PetscInt first = 0, end = 0;
  check(MatGetOwnershipRange(matrix, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    row_of(row, [&](PetscInt column, double value) {
      check(MatSetValue(matrix, row, column, value, ADD_VALUES));
    });
  }
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  return matrix;
}

/// Diffusion on a square, with a wind along its rows.
struct Grid {
  PetscInt side = 30, block_size = 1, own_rows = PETSC_DECIDE;
  double wind = 0;
  bool floats = false;
};

inline Owned<Mat> diffusion(const Grid& grid = {}) {
  const PetscInt side = grid.side, size = grid.block_size, rows = side * side * size;
  const auto row_of = [&](PetscInt row, const auto& add) {
    const PetscInt node = row / size;
    const auto link = [&](bool exists, PetscInt step, double weight) {
      if (exists) add(row + step * size, -weight);
      if (exists || !grid.floats) add(row, weight);
    };
    link(node % side > 0, -1, 1 + grid.wind);
    link(node % side < side - 1, 1, 1);
    link(node >= side, -side, 1);
    link(node < side * (side - 1), side, 1);
    for (PetscInt k = 0; size > 1 && k < size; ++k) add(node * size + k, 0.1);
  };
  return assemble(rows, rows, row_of, size, grid.own_rows);
}

inline void shift_to_zero_mean(Vec vector) {
  double sum = 0;
  PetscInt size = 0;
  check(VecSum(vector, &sum));
  check(VecGetSize(vector, &size));
  check(VecShift(vector, -sum / size));
}

/// The same on any number of ranks, and orthogonal to the constant.
inline Owned<Vec> known_solution(Mat matrix) {
  Owned<Vec> x;
  check(MatCreateVecs(matrix, x.place(), nullptr));
  PetscInt first = 0, end = 0;
  check(VecGetOwnershipRange(x, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    check(VecSetValue(x, row, std::sin(0.01 * row) + std::cos(1.0 * row * row), INSERT_VALUES));
  }
  check(VecAssemblyBegin(x));
  check(VecAssemblyEnd(x));
  shift_to_zero_mean(x);
  return x;
}

/// A KSP that knows Yoke through its options alone. They are removed once it has read them.
class Krylov {
 public:
  Krylov(const std::string& options, Mat system, Mat matrix = nullptr,
         const std::function<void(KSP, PC)>& before_options = {})
      : exact(known_solution(system)) {
    check(VecDuplicate(exact, b.place()));
    check(VecDuplicate(exact, x.place()));
    check(KSPCreate(PETSC_COMM_WORLD, ksp.place()));
    check(KSPGetPC(ksp, &pc));
    check(KSPSetOptionsPrefix(ksp, "own_"));
    check(KSPSetOperators(ksp, system, matrix != nullptr ? matrix : system));
    check(KSPSetTolerances(ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    if (before_options) before_options(ksp, pc);
    check(PetscOptionsPrefixPush(nullptr, "own_"));
    check(PetscOptionsInsertString(nullptr, options.c_str()));
    check(PetscOptionsPrefixPop(nullptr));
    check(KSPSetFromOptions(ksp));
    check(PetscOptionsClear(nullptr));
  }

  KSPConvergedReason solve(bool is_transposed = false) {
    Mat system = nullptr;
    check(KSPGetOperators(ksp, &system, nullptr));
    check((is_transposed ? MatMultTranspose : MatMult)(system, exact, b));
    return solve_for_b(is_transposed);
  }

  KSPConvergedReason solve_for_b(bool is_transposed = false) {
    check((is_transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check(KSPGetConvergedReason(ksp, &reason));
    return reason;
  }

  [[nodiscard]] double error() const {
    Owned<Vec> difference;
    check(VecDuplicate(x, difference.place()));
    check(VecWAXPY(difference, -1, exact, x));
    return norm(difference) / norm(exact);
  }

  [[nodiscard]] testing::AssertionResult solves(bool is_transposed = false) {
    const KSPConvergedReason reason = solve(is_transposed);
    const double found = error();
    return testing::AssertionResult(reason > 0 && found < 1e-7)
           << KSPConvergedReasons[reason] << " with the error " << found;
  }

  [[nodiscard]] PetscInt iterations() const {
    PetscInt count = 0;
    check(KSPGetIterationNumber(ksp, &count));
    return count;
  }

  static double norm(Vec vector) {
    double result = 0;
    check(VecNorm(vector, NORM_2, &result));
    return result;
  }

  Owned<KSP> ksp;
  PC pc = nullptr;
  Owned<Vec> exact, b, x;
};

}  // namespace yoke::petsc
