#pragma once

#include "yoke/sparse/operator.hpp"
#include "yoke/sparse/profile/bodies.hpp"

namespace yoke {

/// What two passes over a square matrix tell, and a search of its graph where they leave doubt.
struct MatrixProfile {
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
  /// The size of the largest row that couples unknowns, and of the weakest coupling
  /// or grounding that holds some rows in place.
  double stiffest_row = 1;
  double weakest_coupling = 1;
  FloatingBodies bodies;

  /// A residual may understate an error by about this factor.
  [[nodiscard]] double contrast() const { return stiffest_row / weakest_coupling; }
  /// Whether a stiff island may look as if it floated, in double precision.
  [[nodiscard]] bool may_have_lost_couplings() const { return contrast() > 1e10; }

  /// As the diagonal of a definite matrix is.
  [[nodiscard]] bool diagonal_has_one_sign() const {
    return zero_diagonals == 0 && (positive_diagonals == 0 || negative_diagonals == 0);
  }
  [[nodiscard]] bool may_be_definite() const { return symmetric && diagonal_has_one_sign(); }
};

/// A node has `block_size` unknowns.
MatrixProfile profile_matrix(const Matrix<double>& a, int block_size = 1);

/// Keeps of a matrix's profile what also holds for the function that it approximates. The sizes of
/// the function's rows come from its products with random vectors.
void restrict_to_function(MatrixProfile& profile, MatrixOperator<double>& function);

}  // namespace yoke
