#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

struct RowOfEntries {
  const Index* starts;
  Index* row_of;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const Index end = starts[i + 1];
    for (Index k = starts[i] + lanes.index; k < end; k += lanes.count) row_of[k] = i;
  }
};

/// A part's entries, sorted by column: the k-th is entry `order[k]`.
template <class T>
struct EntriesByColumn {
  MatrixView<T> matrix;
  const Index* row_of;
  const Index* order;

  YOKE_KERNEL void transpose_block(Index entry, T* values, GlobalIndex place) const {
    if (matrix.block_values() == 1) {
      values[place] = matrix.values[entry];
      return;
    }
    T* block = values + place * matrix.block_values();
    for (int c = 0; c < matrix.block_columns; ++c) {
      for (int r = 0; r < matrix.block_rows; ++r) {
        *block++ = matrix.block(entry)[r * matrix.block_columns + c];
      }
    }
  }
};

/// Writes the entries of the part's own columns into the transpose.
template <class T>
struct GatherTransposed {
  EntriesByColumn<T> from;
  const Index* foreign_starts;  // Those of other parts' entries, if there are any.
  Index* column_of;
  T* values;

  YOKE_KERNEL void operator()(Index k) const {
    const Index entry = from.order[k];
    if (foreign_starts != nullptr) k += foreign_starts[from.matrix.column_of[entry]];
    column_of[k] = from.row_of[entry];
    from.transpose_block(entry, values, k);
  }
};

/// Lists the entries of its ghost columns, which sort last, with their global place in the
/// transpose.
template <class T>
struct ExportTransposed {
  EntriesByColumn<T> from;
  Index own_entries;
  GlobalIndex first_row;
  LocalNumbering columns;
  GlobalIndex* row_of;
  GlobalIndex* column_of;
  T* values;

  YOKE_KERNEL void operator()(Index k) const {
    const Index entry = from.order[own_entries + k];
    row_of[k] = columns.global(from.matrix.column_of[entry]);
    column_of[k] = first_row + from.row_of[entry];
    from.transpose_block(entry, values, k);
  }
};

/// Puts the entries from other parts, sorted by row, behind the part's own in each row.
template <class T>
struct ImportTransposed {
  const Index* order;
  const Index* given_rows;
  const GlobalIndex* given_columns;
  const T* given_values;
  int block_values;
  LocalNumbering columns;
  const Index* own_starts;
  Index* column_of;
  T* values;

  YOKE_KERNEL void operator()(Index k) const {
    const GlobalIndex entry = order[k];
    const GlobalIndex place = k + own_starts[given_rows[entry] + 1];
    column_of[place] = columns.local(given_columns[entry]);
    for (int v = 0; v < block_values; ++v)
      values[place * block_values + v] = given_values[entry * block_values + v];
  }
};

struct AddStarts {
  const Index* more;
  Index* starts;
  YOKE_KERNEL void operator()(Index i) const { starts[i] += more[i]; }
};

}  // namespace yoke
