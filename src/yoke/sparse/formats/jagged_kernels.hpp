#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

struct LongestRow {
  const Index* starts;
  YOKE_KERNEL Totals<1, 1> operator()(Index i) const {
    return {{0, static_cast<double>(starts[i + 1] - starts[i])}};
  }
};

struct KeyByShortfall {
  const Index* starts;
  Index longest;
  Index* keys;
  YOKE_KERNEL void operator()(Index i) const { keys[i] = longest - (starts[i + 1] - starts[i]); }
};

struct CountDiagonal {
  const Index* rows_before_shortfall;
  Index longest;
  Index* counts;
  YOKE_KERNEL void operator()(Index d) const { counts[d] = rows_before_shortfall[longest - d]; }
};

template <class T>
struct JaggedView {
  Index first_row;
  Index diagonals;
  const Index* order;  // The row in each place, counted from `first_row`.
  const Index* diagonal_starts;
  Index* column_of;
  T* values;
};

template <class T>
struct FillDiagonals {
  MatrixView<T> a;
  JaggedView<T> jagged;

  YOKE_KERNEL void operator()(Index place) const {
    const Index i = jagged.first_row + jagged.order[place];
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index to = jagged.diagonal_starts[k - a.starts[i]] + place;
      jagged.column_of[to] = a.column_of[k];
      jagged.values[to] = a.values[k];
    }
  }
};

template <class T, class Row = T>
struct JaggedProduct {
  JaggedView<T> a;
  const T* x;
  Finish<T> finish;

  YOKE_KERNEL void operator()(Index place) const {
    const Index i = a.first_row + a.order[place];
    const auto line = finish.template line<Row>(i);
    Row sum = {};
    for (Index d = 0; d < a.diagonals; ++d) {
      const Index k = a.diagonal_starts[d] + place;
      if (k >= a.diagonal_starts[d + 1]) break;
      sum += a.values[k] * row_of<Row>(x, a.column_of[k]);
    }
    set_row(finish.out, i, line.slope * sum + line.offset);
  }
};

}  // namespace yoke
