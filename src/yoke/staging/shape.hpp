#pragma once

#include "yoke/sparse/matrix.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// What all ranks' shares of a system have in common. A count of zero is an array not given.
struct Shape {
  GlobalIndex rows = 0;
  GlobalIndex entries = 0;
  int holders = 0;  // The ranks that have rows.
  int dimensions = 0;
  int near_null_modes = 0;
  int null_modes = 0;
  int block_size = 0;
  int entry_size = 1;  // The rows of the blocks in which the matrix is stored.
  int edge_columns = 0;
  int rows_per_position = 1;  // The block size if the coordinates are of nodes.
  bool has_fields = false;
};

/// The size of one rank's share of a matrix, in scalars even if it is stored in blocks.
struct MatrixSize {
  Index rows = 0;
  GlobalIndex columns = 0;
  GlobalIndex entries = 0;
  int entry_size = 1;
};

inline MatrixSize scalar_size(Index rows, GlobalIndex columns, GlobalIndex entries,
                              int entry_size) {
  return {rows * entry_size, columns * entry_size, entries * entry_size * entry_size, entry_size};
}

inline MatrixSize scalar_size(const HostMatrix& matrix) {
  return scalar_size(matrix.rows, matrix.columns, matrix.entries(), matrix.block_size);
}

/// For a matrix in one piece.
inline MatrixSize scalar_size(const Matrix<double>& matrix) {
  return scalar_size(matrix[0].rows, matrix[0].columns, matrix.entries(), matrix.block_rows());
}

/// Collective. Throws InputError if the arrays do not fit the matrix, or those of another rank.
/// What a rank with no rows passes is ignored.
Shape shape_of(const Hints& hints, MatrixSize own, Ranks& ranks);

/// Throws InputError unless an array has the wanted shape, with at least one column.
void check_shape(std::string_view name, Index rows, Index columns, Index wanted_rows,
                 Index wanted_columns);

/// A real array of zeros.
HostArray blank_array(Index rows, Index columns);

/// A system of that shape with arrays of the given number of rows, and no entries yet.
HostSystem blank_system(const Shape& shape, Index rows);

}  // namespace yoke
