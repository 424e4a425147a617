#pragma once

#include "yoke/solve/caller_array.hpp"
#include "yoke/sparse/block_kernels.hpp"
#include "yoke/sparse/row_order.hpp"

namespace yoke {

/// What rounding may leave of a sum that should vanish, as a share of the sum of its terms' sizes.
inline constexpr double rounding_share = 1e-14;

struct Survey {
  enum Total { positive, negative, unbalanced, outweighed, largest, inverse_smallest };
};

/// Here and below, `Rows` is a MatrixView or ScalarRows.
template <class Rows>
struct SurveyRows {
  Rows a;
  double* scales;
  double* root_scales;

  YOKE_KERNEL Totals<4, 2> operator()(Index i, Lanes lanes) const {
    double diagonal = 0;
    double sum = 0;
    double sizes = 0;
    double size = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      diagonal += j == i ? value : 0;
      sum += value;
      sizes += std::fabs(value);
      size = larger(size, std::fabs(value));
    });
    diagonal = lanes.sum(diagonal);
    const bool balanced = std::fabs(lanes.sum(sum)) <= rounding_share * lanes.sum(sizes);
    size = lanes.max(size);
    if (!lanes.first()) return {};
    const double scale = scales[i] = size > 0 ? 1 / larger(size, 1e-308) : 0;
    root_scales[i] = std::sqrt(scale);
    return {{diagonal > 0 ? 1.0 : 0.0, diagonal < 0 ? 1.0 : 0.0, balanced ? 0.0 : 1.0,
             size > 2 * std::fabs(diagonal) ? 1.0 : 0.0, size, scale}};
  }
};

struct Probe {
  enum Total { plain, conjugated, squares, towering };
};

/// Sums the scaled entries with random weights that change sign across the diagonal, which cancels
/// if the matrix is symmetric, and needs no transpose; and again with every other row negated. Also
/// sums their squares, and counts the rows that are much larger than one that they touch.
template <class Rows>
struct ProbeSymmetry {
  Rows a;
  LocalNumbering numbering;
  const double* root_scales;

  YOKE_KERNEL Totals<4> operator()(Index i, Lanes lanes) const {
    const GlobalIndex row = numbering.first + i;
    const double own = root_scales[i];
    double probe = 0;
    double squares = 0;
    double size = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      const GlobalIndex column = numbering.global(j);
      const double scaled = value * own * root_scales[j];
      const int side = int{row < column} - int{row > column};
      probe += scaled * side * noise_of(row * column + row + column);
      squares += scaled * scaled;
      size = larger(size, std::fabs(scaled));
    });
    const bool towers = lanes.max(size) > 1.5;
    return {{probe, row % 2 == 0 ? probe : -probe, squares, towers && lanes.first() ? 1.0 : 0.0}};
  }
};

struct ClearEmptyRows {
  const double* row_scales;
  double* r;
  YOKE_KERNEL void operator()(Index i) const { r[i] = row_scales[i] != 0 ? r[i] : 0; }
};

/// r = b - A x, and the squared norms of r and of what rounding cannot explain of it, row by row:
/// first as they are, then with scaled rows. Factors keep the squares in range.
template <class Rows>
struct MeasureResidual {
  Rows a;
  const double* b;
  const double* x;
  const double* row_scales;
  double plain_factor;
  double scaled_factor;
  bool drops_noise;  // Whether r gets a zero where it is only rounding.
  double* r;

  YOKE_KERNEL Totals<4> operator()(Index i, Lanes lanes) const {
    const double rhs = b[i];
    const double scale = row_scales[i];
    double sum = 0;
    double sizes = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      sum += value * x[j];
      sizes += std::fabs(value * x[j]);
    });
    const double residual = rhs - lanes.sum(sum);
    const double bound = std::fabs(rhs) + lanes.sum(sizes);
    if (!lanes.first()) return {};
    r[i] = drops_noise && std::fabs(residual) <= 5e-16 * bound ? 0 : residual;
    const double excess = larger(0.0, std::fabs(residual) - rounding_share * bound);
    const auto square = [](double value) { return value * value; };
    return {{square(residual * plain_factor), square(excess * plain_factor),
             square(residual * scale * scaled_factor), square(excess * scale * scaled_factor)}};
  }
};

/// Returns `rows_from_here` minus the first row whose value is not below a size, or zero.
struct FindFirstAsLarge {
  const double* x;
  double size;
  GlobalIndex rows_from_here;

  YOKE_KERNEL Totals<0, 1> operator()(Index i) const {
    return {{std::fabs(x[i]) < size ? 0.0 : 1.0 * (rows_from_here - i)}};
  }
};

struct ReadColumn {
  CallerArray array;
  Index column;
  double* x;
  RowOrder order;
  YOKE_KERNEL void operator()(Index i) const {
    x[i] = array.values[array.place(order.given(i), column)];
  }
};

struct WriteColumn {
  CallerArray array;
  Index column;
  const double* x;
  RowOrder order;
  YOKE_KERNEL void operator()(Index i) const {
    array.values[array.place(order.given(i), column)] = x[i];
  }
};

/// Columns that are null stand for zeros.
struct BatchColumns {
  double* of[batch_columns] = {};
  double factors[batch_columns] = {};
};

struct JoinColumns {
  BatchColumns columns;
  double* batch;

  YOKE_KERNEL void operator()(Index i) const {
    Batch<double> row = {};
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) {
      if (columns.of[c] != nullptr) row.column[c] = columns.factors[c] * columns.of[c][i];
    }
    set_row(batch, i, row);
  }
};

struct SplitColumns {
  const double* batch;
  BatchColumns columns;

  YOKE_KERNEL void operator()(Index i) const {
    const auto row = row_of<Batch<double>>(batch, i);
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) {
      if (columns.of[c] != nullptr) columns.of[c][i] = row.column[c] / columns.factors[c];
    }
  }
};

/// Ends a product that something else has computed.
struct FinishProduct {
  const double* product;
  Finish<double> finish;

  YOKE_KERNEL void operator()(Index i) const {
    const auto line = finish.line(i);
    finish.out[i] = line.slope * product[i] + line.offset;
  }
};

}  // namespace yoke
