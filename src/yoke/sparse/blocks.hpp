#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Groups the rows and columns of a square scalar matrix into blocks, padded with zeros.
/// No part may cut a block.
template <class T>
Matrix<T> to_blocks(const Matrix<T>& matrix, int size);

template <class T>
Matrix<T> to_scalars(const Matrix<T>& matrix);

/// Collective: the largest block size in which nearly all rows of a block have the same columns,
/// judged by a sample of each rank's rows; else 1.
int sample_block_size(const HostMatrix& matrix, const Layout& rows);
/// The same for a matrix in one piece.
int sample_block_size(const Matrix<double>& matrix);

}  // namespace yoke
