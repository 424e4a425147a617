#pragma once

#include "yoke/sparse/operator.hpp"

// A run is consecutive rows that each repeat the one before, one column further on, as the rows
// inside a refined cell of one material do. A product reads only the first of them, as a stencil.
namespace yoke {

/// Collective. Null if too few rows are in runs for that to pay. The matrix must keep its values.
template <class T>
MatrixOperatorPtr<T> make_runs(const Matrix<T>& matrix);

}  // namespace yoke
