#pragma once

#include "yoke/core/error.hpp"
#include "yoke/methods/relax/relax_kernels.hpp"

namespace yoke {

/// Throws MethodError for a zero on the diagonal.
template <class T>
Vector<T> inverse_diagonal(const Matrix<T>& a) {
  Vector<T> weights(a.rows());
  const Totals<2> counts = total_over_rows(
      *a.rows(),
      [&](int p) {
        return InvertRows<T>{a[p], false, weights[p]};
      },
      a.lanes());
  if (counts[0] > 0) throw MethodError("the diagonal has zeros");
  return weights;
}

/// The inverse absolute row sums, with which no eigenvalue exceeds one. They all have one sign,
/// negative for a negative diagonal, and so are a definite preconditioner for any matrix.
template <class T>
Vector<T> inverse_row_sums(const Matrix<T>& a) {
  Vector<T> weights(a.rows());
  const Totals<2> counts = total_over_rows(
      *a.rows(),
      [&](int p) {
        return InvertRows<T>{a[p], true, weights[p]};
      },
      a.lanes());
  if (counts[0] + counts[1] == 0) combine(weights, {-1 * weights});
  return weights;
}

}  // namespace yoke
