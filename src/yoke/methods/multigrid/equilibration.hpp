#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Block diagonal matrices with which `left * A * right` has a positive diagonal and eigenvalues
/// of order one. Smoothing that matrix needs no diagonal, and its values fit half precision.
/// Unless A is symmetric and has blocks, no eigenvalue exceeds one.
struct Equilibration {
  Vector<double> left;
  Vector<double> right;  // Empty, for the identity, if A is not symmetric.
  Vector<double> modes;  // Takes null vectors of A^T to those of the scaled matrix's transpose.
  /// Rows that were scaled to zero, since their diagonal is zero or, if A is symmetric, has the
  /// wrong sign.
  GlobalIndex dead_rows = 0;
};

/// `sign` is that of the diagonal of a symmetric matrix.
template <class T>
Equilibration equilibrate(const Matrix<T>& a, bool symmetric, double sign);

/// Takes rows that `scales.left` has scaled to rows that `old_left` has, and the transpose of that.
struct Rescaling {
  Vector<double> rows;
  Vector<double> transposed;
};
Rescaling rescaling_to(const Vector<double>& old_left, const Equilibration& scales, int block_size,
                       double sign);

}  // namespace yoke
