#pragma once

#include <cmath>

#include "yoke/sparse/operator.hpp"
#include "yoke/sparse/profile/bodies.hpp"

namespace yoke {

/// Beyond this, the rounding of stiff rows may outweigh what holds them.
inline constexpr double most_harmless_contrast = 1e9;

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
  GlobalIndex empty_rows = 0;  // They are among those with a zero diagonal.
  /// The share of rows with sizeable entries of their diagonal's sign, which an M-matrix lacks.
  double share_unlike_diffusion = 0;
  /// The share of rows whose sum is under a tenth of their diagonal. Only where there are such rows
  /// is a smooth error slow to relax.
  double share_weakly_grounded = 1;
  /// The share of rows whose sum opposes their diagonal, as in a Helmholtz problem, and the mean
  /// over all rows of such a sum over its diagonal.
  double share_shifted = 0;
  double mean_shift = 0;
  /// Every row's diagonal outweighs its other entries by a margin.
  bool is_dominant = false;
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
  /// Where the contrast is high and the rows' sums tell: a coupling that surely holds each row, and
  /// the sum of the rows' sizes over those. Otherwise there is none, and the sum is infinite.
  Vector<double> holds;
  double held_contrast = HUGE_VAL;
  FloatingBodies bodies;

  /// A residual may understate an error by about this factor.
  [[nodiscard]] double contrast() const { return stiffest_row / weakest_coupling; }
  /// Whether a stiff island may look as if it floated, in double precision.
  [[nodiscard]] bool may_have_lost_couplings() const { return contrast() > 1e10; }

  /// In some row that has other entries.
  [[nodiscard]] bool lacks_diagonal() const { return zero_diagonals > empty_rows; }
  /// As the diagonal of a semidefinite matrix is.
  [[nodiscard]] bool diagonal_has_one_sign() const {
    return !lacks_diagonal() && (positive_diagonals == 0) != (negative_diagonals == 0);
  }
  [[nodiscard]] bool may_be_definite() const { return symmetric && diagonal_has_one_sign(); }
  [[nodiscard]] bool looks_like_diffusion() const { return share_unlike_diffusion < 0.2; }
  [[nodiscard]] bool looks_like_waves() const;
};

/// A node has `block_size` unknowns.
MatrixProfile profile_matrix(const Matrix<double>& a, int block_size = 1);

/// Keeps of a matrix's profile what also holds for the function that it approximates. The sizes of
/// the function's rows come from its products with random vectors.
void restrict_to_function(MatrixProfile& profile, MatrixOperator<double>& function);

}  // namespace yoke
