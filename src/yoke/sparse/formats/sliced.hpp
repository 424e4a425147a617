#pragma once

#include "yoke/sparse/operator.hpp"

// The format in which a matrix is fastest to multiply: 32 slots side by side make a slice, a row
// has one or more slots, and a column is a 16-bit step from a base that the 32 slots share.
// A part whose rows are too uneven for that stays in compressed rows.
namespace yoke {

template <class T>
MatrixOperatorPtr<T> make_sliced(const Matrix<T>& matrix);

/// If each row's entries come in threes with adjacent columns, which then share a step.
MatrixOperatorPtr<float> make_sliced_triples(const Matrix<float>& matrix);

/// With values in half precision, four bytes an entry. If `kept` is given, the matrix is square and
/// has every diagonal entry; these stay in single precision, and take up the rounding errors so
/// that the product with `kept` does not change.
MatrixOperatorPtr<float> make_sliced_half(const Matrix<float>& matrix,
                                          const Vector<float>* kept = nullptr);

}  // namespace yoke
