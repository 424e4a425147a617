#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Groups the rows and columns of a square scalar matrix into blocks, padded with zeros.
/// No part may cut a block.
template <class T>
Matrix<T> to_blocks(const Matrix<T>& matrix, int size);

template <class T>
Matrix<T> to_scalars(const Matrix<T>& matrix);

/// The largest block size in which nearly all rows of a block have the same columns; else 1.
int detect_block_size(const Pattern& pattern);

}  // namespace yoke
