#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

#include "yoke/core/host_arrays.hpp"

namespace yoke::bench {

/// `resize` for gigabytes. Page faults cost far more than the zeros, so all threads take them.
template <class T>
void resize_in_parallel(std::vector<T>& empty, std::size_t size) {
  constexpr std::size_t per_page = 4096 / sizeof(T);
  empty.reserve(size);
  T* const storage = empty.data();
#pragma omp parallel for
  for (std::size_t i = 0; i < size; i += per_page) storage[i] = T{};
  empty.resize(size);
}

/// A square matrix from `write_row(row, emit)`, which calls `emit(column, value)` with ascending
/// columns. Each row is asked for twice: to count and to fill.
template <class WriteRow>
HostMatrix assemble_rows(Index rows, const WriteRow& write_row) {
  HostMatrix matrix;
  matrix.rows = matrix.columns = rows;
  auto& starts = matrix.row_starts;
  starts.resize(static_cast<std::size_t>(rows) + 1);
#pragma omp parallel for schedule(dynamic, 4096)
  for (Index row = 0; row < rows; ++row) {
    GlobalIndex length = 0;
    write_row(row, [&](Index /*column*/, double /*value*/) { ++length; });
    starts[row + 1] = length;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  resize_in_parallel(matrix.column_of, matrix.entries());
  resize_in_parallel(matrix.values, matrix.entries());
#pragma omp parallel for schedule(dynamic, 4096)
  for (Index row = 0; row < rows; ++row) {
    GlobalIndex entry = starts[row];
    write_row(row, [&](Index column, double value) {
      matrix.column_of[entry] = column;
      matrix.values[entry++] = value;
    });
  }
  return matrix;
}

}  // namespace yoke::bench
