#pragma once

#include "calls.hpp"

namespace yoke::petsc {

/// Tells whether a matrix's values have changed. PETSc's count of changes misses those to the
/// blocks of a nested matrix and to arrays that the program owns, and PETSc's own methods see them
/// only through products. So this compares products with one random vector.
class MatrixWatch {
 public:
  /// Collective. Since the last call, and so true of the first.
  bool has_changed(Mat matrix) {
    const bool is_first = probe_ == nullptr;
    if (is_first) {
      check(MatCreateVecs(matrix, probe_.place(), product_.place()));
      check(VecDuplicate(product_, last_product_.place()));
      check(VecSetRandom(probe_, nullptr));
    }
    std::swap(product_, last_product_);
    check(MatMult(matrix, probe_, product_));
    PetscBool is_same = PETSC_FALSE;
    if (!is_first) check(VecEqual(product_, last_product_, &is_same));
    return is_same == PETSC_FALSE;
  }

 private:
  Owned<Vec> probe_, product_, last_product_;
};

}  // namespace yoke::petsc
