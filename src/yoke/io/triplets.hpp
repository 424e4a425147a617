#pragma once

#include <deque>
#include <vector>

#include "yoke/core/host_arrays.hpp"
#include "yoke/io/numbers.hpp"
#include "yoke/io/shape.hpp"

namespace yoke::io {

/// Entries in any order, with repeats. Indices count from 0 and are in range.
struct Triplets {
  /// Of a real entry, here and in the matrix that is gathered from it.
  static constexpr int bytes_each = 3 * sizeof(Index) + 2 * sizeof(double);

  std::vector<Index> rows;
  std::vector<Index> columns;
  Numbers numbers;

  [[nodiscard]] std::size_t size() const { return rows.size(); }

  void reserve(std::size_t count) {
    rows.reserve(count);
    columns.reserve(count);
    numbers.reserve(count);
  }
};

/// Sorts entries into rows. Repeats are summed in the order given, whatever the number of threads.
HostMatrix gather_rows(Shape shape, const std::deque<Triplets>& batches, GlobalIndex first_row = 0);

}  // namespace yoke::io
