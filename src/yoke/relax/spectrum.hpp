#pragma once

#include "yoke/sparse/operator.hpp"

namespace yoke {

/// The largest eigenvalue of a symmetric matrix, from below, by a few Lanczos steps.
template <class T>
double largest_eigenvalue(MatrixOperator<T>& a, int steps);

}  // namespace yoke
