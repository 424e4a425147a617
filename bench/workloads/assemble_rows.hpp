#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "yoke/core/host_arrays.hpp"

namespace yoke::bench {

/// `reserve` for gigabytes. Page faults cost far more than the zeros of a later `resize`, so all
/// threads take them, and in large pages where the system grants those.
template <class T>
void reserve_in_parallel(std::vector<T>& zeros, std::size_t size) {
  constexpr std::size_t page = 4096;
  zeros.reserve(size);
  T* const storage = zeros.data();
#ifdef MADV_HUGEPAGE
  const std::uintptr_t first_page = reinterpret_cast<std::uintptr_t>(storage) / page * page;
  madvise(reinterpret_cast<void*>(first_page), size * sizeof(T), MADV_HUGEPAGE);
#endif
#pragma omp parallel for
  for (std::size_t i = 0; i < size; i += page / sizeof(T)) storage[i] = T{};
}

template <class T>
void resize_in_parallel(std::vector<T>& zeros, std::size_t size) {
  reserve_in_parallel(zeros, size);
  zeros.resize(size);
}

/// A square matrix from `write_row(row, emit)`, which calls `emit(column, value)` with ascending
/// columns. Each row is asked for twice: to count and to fill.
template <class WriteRow>
HostMatrix assemble_rows(Index rows, const WriteRow& write_row) {
  HostMatrix matrix;
  matrix.rows = matrix.columns = rows;
  auto& starts = matrix.row_starts;
  resize_in_parallel(starts, static_cast<std::size_t>(rows) + 1);
#pragma omp parallel for schedule(dynamic, 4096)
  for (Index row = 0; row < rows; ++row) {
    GlobalIndex length = 0;
    write_row(row, [&](Index /*column*/, double /*value*/) { ++length; });
    starts[row + 1] = length;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  reserve_in_parallel(matrix.column_of, matrix.entries());
  reserve_in_parallel(matrix.values, matrix.entries());
#pragma omp parallel sections
  {
#pragma omp section
    matrix.column_of.resize(matrix.entries());
#pragma omp section
    matrix.values.resize(matrix.entries());
  }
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
