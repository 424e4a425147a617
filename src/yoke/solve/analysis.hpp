#pragma once

#include "yoke/sparse/operator.hpp"

namespace yoke {

/// What two passes over a square matrix tell.
struct Analysis {
  bool symmetric = false;
  /// Negating every other row would make it symmetric, as for the real form of such a matrix.
  bool complex_symmetric = false;
  /// Many rows have an entry that outweighs their diagonal, or all of a neighbouring row.
  bool may_mix_units = false;
  GlobalIndex positive_diagonals = 0;
  GlobalIndex negative_diagonals = 0;
  GlobalIndex zero_diagonals = 0;
  /// Every row adds up to zero, so constants are a null space.
  bool annuls_constants = false;
  /// The largest entry of the largest row, and of the smallest that is not empty.
  double largest_row = 0;
  double smallest_row = 0;
  /// One over each row's largest entry; zero for an empty row.
  Vector<double> row_scales;

  /// As the diagonal of a definite matrix is.
  [[nodiscard]] bool diagonal_has_one_sign() const {
    return zero_diagonals == 0 && (positive_diagonals == 0 || negative_diagonals == 0);
  }
  [[nodiscard]] bool may_be_definite() const { return symmetric && diagonal_has_one_sign(); }
};

Analysis analyse(const Matrix<double>& a);

/// Keeps of a matrix's analysis what also holds for the function that it approximates. The sizes of
/// a function's rows are not known, so they all count as one.
void restrict_to_function(Analysis& analysis, MatrixOperator<double>& function);

}  // namespace yoke
