#pragma once

#include "yoke/methods/split/roles_kernels.hpp"

// The border has `count` rows and columns. Each part has its rows of `count` vectors in one array,
// one vector after the other.
namespace yoke {

/// Reads a column, which is -1 if the part does not see it. No thread walks along a dense row.
struct ReadBorderColumn {
  MatrixView<double> a;
  Index column;
  double* values;

  YOKE_KERNEL void operator()(Index i) const { values[i] = entry_at(a, i, column); }
};

/// The inner product of a column with the other rows of b, and b in one row of the border, which
/// one more item reads. That row is -1 if another part has it.
struct ProjectOnColumn {
  Index rows;
  const Index* row_at;
  const double* column;
  Index border_row;
  const double* b;

  YOKE_KERNEL Totals<2> operator()(Index i) const {
    if (i == rows) return {{0, border_row >= 0 ? b[border_row] : 0}};
    return {{column[i] * b[row_at[i]], 0}};
  }
};

/// out = a small dense matrix, stored by rows, times x.
struct SmallProduct {
  const double* matrix;
  int columns;
  const double* x;
  double* out;

  YOKE_KERNEL void operator()(Index i) const {
    double sum = 0;
    for (int k = 0; k < columns; ++k) sum += matrix[i * columns + k] * x[k];
    out[i] = sum;
  }
};

/// to = from - vectors * factors. Each of the two may be of the whole matrix's rows, and then has a
/// list of the rows that count.
struct SubtractVectors {
  Index rows;
  int count;
  const double* vectors;
  const double* factors;
  const double* from;
  const Index* from_row;
  double* to;
  const Index* to_row;

  YOKE_KERNEL void operator()(Index i) const {
    double value = from[from_row != nullptr ? from_row[i] : i];
    for (int k = 0; k < count; ++k) value -= vectors[GlobalIndex{k} * rows + i] * factors[k];
    to[to_row != nullptr ? to_row[i] : i] = value;
  }
};

struct SumRowTerms {
  const Index* column_of;
  const double* values;
  const double* x;

  YOKE_KERNEL Totals<1> operator()(Index k) const { return {{values[k] * x[column_of[k]]}}; }
};

struct FinishLongRow {
  Index row;
  const double* sum;
  Finish<double> finish;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    const auto line = finish.line(row);
    finish.out[row] = line.slope * *sum + line.offset;
  }
};

struct WriteBorder {
  const Index* row_at;
  const double* first;
  const double* second;
  double* x;

  YOKE_KERNEL void operator()(Index i) const { x[row_at[i]] = first[i] + second[i]; }
};

}  // namespace yoke
