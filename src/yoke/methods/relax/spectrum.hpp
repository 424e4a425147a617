#pragma once

#include "yoke/sparse/operator.hpp"

namespace yoke {

struct LanczosRow {
  double diagonal;
  double before;
};

/// Of a matrix that is positive semidefinite.
double largest_of_tridiagonal(const std::vector<LanczosRow>& rows);

/// The largest eigenvalue of a symmetric matrix, from below, by a few Lanczos steps.
template <class T>
double largest_eigenvalue(MatrixOperator<T>& a, int steps);

}  // namespace yoke
