#pragma once

#include "yoke/sparse/operator.hpp"

namespace yoke {

/// Jagged diagonals, of Saad, "Krylov subspace methods on supercomputers": rows are sorted by
/// falling length, and the k-th entries of all rows that have one are stored side by side.
template <class T>
MatrixOperatorPtr<T> make_jagged(const Matrix<T>& matrix);

}  // namespace yoke
