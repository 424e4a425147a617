#pragma once

#include "yoke/parts/batch.hpp"
#include "yoke/parts/scalar.hpp"

namespace yoke {

/// Adds up the shares of each sum, which lie `stride` apart, and puts the sum in place of each.
struct SumShares {
  double* shares;
  int count;
  GlobalIndex stride;

  YOKE_KERNEL void operator()(Index k) const {
    double sum = 0;
    for (int s = 0; s < count; ++s) sum += shares[s * stride + k];
    for (int s = 0; s < count; ++s) shares[s * stride + k] = sum;
  }
};

template <class T>
struct Fill {
  T* x;
  T value;
  YOKE_KERNEL void operator()(Index i) const { x[i] = value; }
};

template <class T>
struct FillWithNoise {
  T* x;
  GlobalIndex first;
  YOKE_KERNEL void operator()(Index i) const { x[i] = static_cast<T>(noise_of(first + i)); }
};

/// out = the sum of N scaled vectors.
template <class T, int N>
struct Combine {
  T* out;
  const T* x[N] = {};
  CoefficientView coefficients[N] = {};
  T factors[N] = {};

  YOKE_KERNEL void prepare() {
    YOKE_UNROLL
    for (int k = 0; k < N; ++k) factors[k] = static_cast<T>(coefficients[k].value());
  }
  YOKE_KERNEL T operator()(Index i) const {
    T sum = factors[0] * x[0][i];
    YOKE_UNROLL
    for (int k = 1; k < N; ++k) sum += factors[k] * x[k][i];
    return out[i] = sum;
  }
};

template <class T, int N>
struct CombineWithDots {
  Combine<T, N> combine;
  const T* other;

  YOKE_KERNEL void prepare() { combine.prepare(); }
  YOKE_KERNEL Totals<2> operator()(Index i) const {
    const double with = other != nullptr ? other[i] : 0;
    const double value = combine(i);
    return {{value * with, value * value}};
  }
};

template <class T>
struct InnerProducts {
  const T* x;
  const T* other;
  YOKE_KERNEL Totals<2> operator()(Index i) const {
    const double value = x[i];
    return {{value * other[i], value * value}};
  }
};

/// The sum of squares of factor * weights * x, and its largest size.
template <class T>
struct Sizes {
  const T* x;
  const T* weights;
  double factor;
  YOKE_KERNEL Totals<1, 1> operator()(Index i) const {
    const double value = (weights != nullptr ? double{weights[i]} * x[i] : x[i]) * factor;
    return {{value * value, std::fabs(value)}};
  }
};

/// out = factor * D x, for a block diagonal D that is the identity if null.
template <class In, class Out, class Weight>
struct ApplyDiagonal {
  const Weight* blocks;
  int size;
  double factor;
  const In* x;
  Out* out;

  YOKE_KERNEL void operator()(Index i) const {
    double sum = 0;
    if (blocks == nullptr) {
      sum = x[i];
    } else if (size == 1) {
      sum = double{blocks[i]} * x[i];
    } else {
      const Index first = i - i % size;
      for (int k = 0; k < size; ++k)
        sum += double{blocks[GlobalIndex{i} * size + k]} * x[first + k];
    }
    out[i] = static_cast<Out>(factor * sum);
  }
};

template <class In, class Out, class Weight>
struct ApplyDiagonalToBatch {
  ApplyDiagonal<In, Out, Weight> to;

  YOKE_KERNEL void operator()(Index i) const {
    double sums[batch_columns] = {};
    const Index first = to.size == 1 ? i : i - i % to.size;
    for (int k = 0; k < to.size; ++k) {
      const double weight = to.blocks != nullptr ? to.blocks[GlobalIndex{i} * to.size + k] : 1;
      const auto row = row_of<Batch<In>>(to.x, first + k);
      YOKE_UNROLL
      for (int c = 0; c < batch_columns; ++c) sums[c] += weight * row.column[c];
    }
    Batch<Out> row;
    YOKE_UNROLL
    for (int c = 0; c < batch_columns; ++c) row.column[c] = static_cast<Out>(to.factor * sums[c]);
    set_row(to.out, i, row);
  }
};

}  // namespace yoke
