#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Block diagonal matrices with which `left * A * right` has a positive diagonal and eigenvalues
/// of order one. Smoothing that matrix needs no diagonal, and its values fit half precision.
/// Unless A is symmetric and has blocks, no eigenvalue exceeds one.
struct Equilibration {
  Vector<double> left;
  Vector<double> right;  // Empty, for the identity, if A is not symmetric.
  /// The inverse of the transpose of `left`, up to signs. It takes null vectors of Aᵀ to those of
  /// the scaled matrix's transpose.
  Vector<double> inverse;
  /// Rows that were scaled to zero, since their diagonal is zero or, if A is symmetric, has the
  /// wrong sign. An empty scalar row is scaled to zero too, and not counted.
  GlobalIndex singular_rows = 0;
};

/// `sign` is that of the diagonal of a symmetric matrix.
template <class T>
Equilibration equilibrate(const Matrix<T>& a, bool symmetric, double sign);

/// The block diagonal matrix that takes rows in a new equilibration to rows in an old one, and its
/// transpose.
struct Rescaling {
  Vector<double> rows;
  Vector<double> transposed;
};

/// `old_left` times the inverse of `scales.left`.
Rescaling rescaling_to(const Vector<double>& old_left, const Equilibration& scales, int block_size,
                       double sign);

}  // namespace yoke
