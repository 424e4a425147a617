#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// Right-hand sides that share a pass over a matrix. Their vector has a layout widened by this.
inline constexpr int batch_columns = 4;

/// One row of such a vector. Kernels treat it as they treat a number.
template <class T>
struct alignas(16) Batch {
  T column[batch_columns];

  YOKE_KERNEL Batch& operator+=(const Batch& other) {
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) column[c] += other.column[c];
    return *this;
  }
  friend YOKE_KERNEL Batch operator+(Batch a, const Batch& b) { return a += b; }
  friend YOKE_KERNEL Batch operator*(T factor, Batch a) {
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) a.column[c] *= factor;  // NOLINT(*-loop-convert)
    return a;
  }
};

/// Row i of a vector whose rows are of the type Row: T or Batch<T>.
template <class Row, class T>
YOKE_KERNEL Row row_of(const T* x, Index i) {
  return reinterpret_cast<const Row*>(x)[i];
}

template <class Row, class T>
YOKE_KERNEL Row set_row(T* x, Index i, Row row) {
  return reinterpret_cast<Row*>(x)[i] = row;
}

template <class T>
YOKE_KERNEL Batch<T> load(const Batch<T>* place) {
  return *place;
}

template <class T>
YOKE_KERNEL T sum_over(Lanes lanes, T value) {
  return lanes.sum(value);
}

template <class T>
YOKE_KERNEL Batch<T> sum_over(Lanes lanes, Batch<T> row) {
  YOKE_UNROLL
  for (int c = 0; c < batch_columns; ++c) row.column[c] = lanes.sum(row.column[c]);
  return row;
}

YOKE_KERNEL double inner_product(double a, double b) { return a * b; }

template <class T>
YOKE_KERNEL double inner_product(const Batch<T>& a, const Batch<T>& b) {
  double sum = 0;
  YOKE_UNROLL
  for (int c = 0; c < batch_columns; ++c) sum += double{a.column[c]} * b.column[c];
  return sum;
}

}  // namespace yoke
