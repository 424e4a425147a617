#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

struct NumberRows {
  GlobalIndex first;
  double* numbers;
  YOKE_KERNEL void operator()(Index i) const { numbers[i] = static_cast<double>(first + i); }
};

/// It has one item more than there are rows.
struct PlaceOneEntry {
  Index rows;
  LocalNumbering numbering;
  const double* global_columns;
  Index* starts;
  Index* column_of;

  YOKE_KERNEL void operator()(Index i) const {
    starts[i] = i;
    if (i < rows) column_of[i] = numbering.local(static_cast<GlobalIndex>(global_columns[i]));
  }
};

struct CountPaddedRow {
  const Index* starts;
  const double* is_unknown;
  Index* counts;
  YOKE_KERNEL void operator()(Index i) const {
    counts[i] = is_unknown[i] != 0 ? starts[i + 1] - starts[i] : 1;
  }
};

/// Copies a row. One that is only padding gets the diagonal of another row of its node, so that it
/// adds no contrast.
struct CopyPaddedRow {
  MatrixView<double> a;
  const double* is_unknown;
  int block_size;
  const Index* starts;
  Index* column_of;
  double* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    for (Index k = lanes.index; k < a.starts[i + 1] - a.starts[i]; k += lanes.count) {
      column_of[starts[i] + k] = a.column_of[a.starts[i] + k];
      values[starts[i] + k] = a.values[a.starts[i] + k];
    }
    if (is_unknown[i] != 0 || !lanes.first()) return;
    double diagonal = 1;
    for (Index row = i - i % block_size, end = row + block_size; row < end; ++row) {
      const Index k = a.find(row, row);
      if (k >= 0 && a.values[k] != 0) diagonal = a.values[k];
    }
    column_of[starts[i]] = i;
    values[starts[i]] = diagonal;
  }
};

/// A node's value is that of its unknowns.
struct TakeNodeValue {
  const double* of_rows;
  const double* is_unknown;  // Null if all rows are.
  int block_size;
  double* of_nodes;

  YOKE_KERNEL void operator()(Index node) const {
    for (Index i = node * block_size; i < (node + 1) * block_size; ++i) {
      if (is_unknown == nullptr || is_unknown[i] != 0) of_nodes[node] = of_rows[i];
    }
  }
};

}  // namespace yoke
