#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A scalar matrix of nodes, in which the strength of connection from node i to node j is
/// -mode[i] * a(i, j) * mode[j]. That is the same however the unknowns are scaled.
template <class T>
struct StrengthMatrix {
  Matrix<T> matrix;
  const Vector<T>* mode = nullptr;  // Null for all ones.
};

/// The Frobenius norm of each block, negative off the diagonal.
template <class T>
StrengthMatrix<T> block_strength(const Matrix<T>& a);

/// The mean of the strengths of a matrix and of its transpose, on the pattern of the first. Here an
/// entry's strength is -transposed.mode[i] * a(i, j) * a.mode[j].
template <class T>
StrengthMatrix<T> symmetrised_strength(const StrengthMatrix<T>& a,
                                       const StrengthMatrix<T>& transposed);

}  // namespace yoke
