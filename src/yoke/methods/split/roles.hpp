#pragma once

#include <limits>

#include "yoke/methods/matrix_info.hpp"
#include "yoke/methods/split/role.hpp"

// Tells the rows of a saddle-point matrix [A Bᵀ; B -C] apart, in any order and with any signs. All
// of it is collective, and takes a scalar matrix.
namespace yoke {

/// A border has no more rows than this.
inline constexpr int most_border_rows = 32;

/// A few rows that are far longer than all others.
struct DenseRows {
  int count = 0;
  Index shortest = 0;
  Index longest_other = std::numeric_limits<Index>::max();
};

/// It reads only the lengths of the rows.
DenseRows find_dense_rows(const Matrix<double>& a);

struct RowRoles {
  Vector<RowRole> of_row;  // With ghosts, if there are constraints.
  /// The diagonal, but for a constraint that of the Schur complement -C - B diag(A)⁻¹ Bᵀ.
  Vector<double> pivots;
  // These count rows, but may all be zero if there are no constraints.
  GlobalIndex primal = 0;
  GlobalIndex constraints = 0;
  GlobalIndex fixed = 0;
  /// The constraints in which the two terms of the Schur complement have the same sign.
  GlobalIndex definite_constraints = 0;
  /// Each part's rows and then its ghosts' rows, in which the entries of the transpose are found.
  /// Only its own columns are numbered as in the matrix.
  Matrix<double> overlap;

  /// One over the pivot in the rows that have this role, and zero in the others.
  [[nodiscard]] Vector<double> inverse_pivots(RowRole role) const;
};

/// Constraints are the user's fields that look like them, or else the rows whose diagonal is
/// negligible or has the rarer sign, or else those that are coupled to the rest by a skew-symmetric
/// block. Throws MethodError for fields that cannot be split.
RowRoles find_roles(const Matrix<double>& a, const MatrixInfo& info, const DenseRows& dense = {});

/// Factors of the rows, each 1 or -1, that give a saddle point the symmetric sign convention. Empty
/// if the matrix has no constraints.
Vector<double> symmetrising_signs(const Matrix<double>& a, const MatrixInfo& info);

}  // namespace yoke
