#pragma once

#include "yoke/sparse/matrix.hpp"

// An operation that needs rows of other parts first appends them behind each part's own rows, and
// is then a local one. The results here are such overlapping matrices.
namespace yoke {

/// Each part's rows, and then the rows that are its ghosts in `wanted`.
template <class T>
Matrix<T> with_ghost_rows(const Matrix<T>& matrix, const Exchange& wanted);

template <class T>
struct Overlap {
  Matrix<T> matrix;
  ExchangePtr rows;  // Its ghosts are the appended rows.
};

/// Each part's rows, and then the entries that other parts' rows have in its columns.
template <class T>
Overlap<T> with_whole_columns(const Matrix<T>& matrix);

}  // namespace yoke
