#pragma once

#include "yoke/sparse/operator.hpp"

namespace yoke {

/// An Update on one part.
template <class T>
struct Finish {
  T* out;
  const T* weights;
  const T* rhs;
  const T* first;
  const T* second;
  T product_factor;
  T rhs_factor;
  T first_factor;
  T second_factor;

  /// out[i] = slope * (A x)[i] + offset
  struct Line {
    T slope = 0;
    T offset = 0;
  };

  /// Kernels call this before they walk the row, so that these reads overlap with the row's.
  [[nodiscard]] YOKE_KERNEL Line line(Index i) const {
    Line result{product_factor, rhs != nullptr ? rhs_factor * rhs[i] : 0};
    if (weights != nullptr) result = {result.slope * weights[i], result.offset * weights[i]};
    if (first != nullptr) result.offset += first_factor * first[i];
    if (second != nullptr) result.offset += second_factor * second[i];
    return result;
  }
};

template <class T>
Finish<T> finish_of(const Update<T>& update, Vector<T>& out, int part) {
  const auto data = [&](const Vector<T>* x) { return x != nullptr ? (*x)[part] : nullptr; };
  return {out[part],
          data(update.weights),
          data(update.rhs.vector),
          data(update.first.vector),
          data(update.second.vector),
          static_cast<T>(update.product),
          static_cast<T>(update.rhs.factor),
          static_cast<T>(update.first.factor),
          static_cast<T>(update.second.factor)};
}

/// Calls visit(column, value) for this lane's share of a scalar row. A GPU reads several entries
/// before it uses one, since it needs that many bytes in flight to reach its bandwidth.
template <class T, class Visit>
YOKE_KERNEL void for_each_entry(const MatrixView<T>& a, Index row, Lanes lanes, Visit visit) {
  const Index end = load(a.starts + row + 1);
  Index k = load(a.starts + row) + lanes.index;
#ifdef __CUDA_ARCH__
  constexpr int batch = 4;
  for (; k < end; k += batch * lanes.count) {
    Index columns[batch];
    T values[batch];
    YOKE_UNROLL
    for (int b = 0; b < batch; ++b) {
      const bool inside = k + b * lanes.count < end;
      columns[b] = inside ? load(a.column_of + k + b * lanes.count) : 0;
      values[b] = inside ? load(a.values + k + b * lanes.count) : 0;
    }
    YOKE_UNROLL
    for (int b = 0; b < batch; ++b) {
      if (k + b * lanes.count < end) visit(columns[b], values[b]);
    }
  }
#else
  for (; k < end; ++k) visit(a.column_of[k], a.values[k]);
#endif
}

template <class T>
struct RowSizes {
  T diagonal = 0;
  T absolute_sum = 0;
};

template <class T>
YOKE_KERNEL RowSizes<T> sizes_of_row(const MatrixView<T>& a, Index i, Lanes lanes) {
  RowSizes<T> row;
  for_each_entry(a, i, lanes, [&](Index j, T value) {
    row.diagonal += j == i ? value : 0;
    row.absolute_sum += std::fabs(value);
  });
  return {lanes.sum(row.diagonal), lanes.sum(row.absolute_sum)};
}

template <class T>
struct CsrProduct {
  MatrixView<T> a;
  const T* x;
  Finish<T> finish;
  Index first = 0;
  const Index* rows = nullptr;  // If given, only these. x may be `out` if they are not coupled.

  /// The first lane returns the result, and the others zero.
  YOKE_KERNEL T operator()(Index item, Lanes lanes) const {
    const Index i = rows != nullptr ? rows[item] : first + item;
    const auto line = lanes.first() ? finish.line(i) : typename Finish<T>::Line{};
    T sum = 0;
    for_each_entry(a, i, lanes, [&](Index j, T value) { sum += value * x[j]; });
    sum = lanes.sum(sum);
    return lanes.first() ? finish.out[i] = line.slope * sum + line.offset : 0;
  }
};

template <class T>
struct CsrProductWithDots {
  CsrProduct<T> product;
  const T* other;

  YOKE_KERNEL Totals<2> operator()(Index i, Lanes lanes) const {
    const double with = other[i];
    const double value = product(i, lanes);
    return {{value * with, value * value}};
  }
};

}  // namespace yoke
