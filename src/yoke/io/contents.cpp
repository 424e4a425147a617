#include "yoke/io/contents.hpp"

#include <fmt/format.h>

#include "yoke/io/memory_check.hpp"

namespace yoke::io {

HostArray zero_array(Shape shape, bool is_complex) {
  check_memory(static_cast<double>(shape.elements()) * (is_complex ? 16 : 8),
               fmt::format("a dense {} x {} array", shape.rows, shape.columns));
  return {shape.rows, shape.columns, std::vector<double>(shape.elements()),
          std::vector<double>(is_complex ? shape.elements() : 0)};
}

HostArray to_dense(const HostMatrix& matrix) {
  HostArray array =
      zero_array({matrix.rows, static_cast<Index>(matrix.columns)}, matrix.is_complex());
  for (Index row = 0; row < matrix.rows; ++row) {
    for (GlobalIndex k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
      const GlobalIndex at = GlobalIndex{matrix.column_of[k]} * matrix.rows + row;
      array.values[at] = matrix.values[k];
      if (matrix.is_complex()) array.imaginary[at] = matrix.imaginary[k];
    }
  }
  return array;
}

HostMatrix to_sparse(const HostArray& array) {
  HostMatrix matrix;
  matrix.rows = array.rows;
  matrix.columns = array.columns;
  for (Index row = 0; row < array.rows; ++row) {
    for (Index column = 0; column < array.columns; ++column) {
      const GlobalIndex at = GlobalIndex{column} * array.rows + row;
      if (array.values[at] == 0 && (!array.is_complex() || array.imaginary[at] == 0)) continue;
      matrix.column_of.push_back(column);
      matrix.values.push_back(array.values[at]);
      if (array.is_complex()) matrix.imaginary.push_back(array.imaginary[at]);
    }
    matrix.row_starts.push_back(std::ssize(matrix.values));
  }
  return matrix;
}

void reorder_by_columns(HostArray& array) {
  if (array.rows == 1 || array.columns == 1) return;
  for (std::vector<double>* part : {&array.values, &array.imaginary}) {
    if (part->empty()) continue;
    std::vector<double> reordered(part->size());
    for (GlobalIndex row = 0; row < array.rows; ++row) {
      for (GlobalIndex column = 0; column < array.columns; ++column) {
        reordered[column * array.rows + row] = (*part)[row * array.columns + column];
      }
    }
    *part = std::move(reordered);
  }
}

}  // namespace yoke::io
