#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A scalar matrix of nodes, in which node i pulls on node j with -mode[i] * a(i, j) * mode[j].
/// That is the same however the unknowns are scaled.
template <class T>
struct Couplings {
  Matrix<T> matrix;
  const Vector<T>* mode = nullptr;  // Null for all ones.
};

/// The norm of each block, negative off the diagonal.
template <class T>
Couplings<T> block_couplings(const Matrix<T>& a);

/// The mean of the couplings of a matrix and of its transpose, on the pattern of the first.
/// Here i pulls on j with -transposed.mode[i] * a(i, j) * a.mode[j].
template <class T>
Couplings<T> mean_couplings(const Couplings<T>& a, const Couplings<T>& transposed);

}  // namespace yoke
