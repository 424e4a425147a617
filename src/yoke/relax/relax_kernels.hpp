#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

/// weights = 1 / the diagonal, or 1 / the row's absolute sum. An empty row gets zero.
/// Returns how many other rows have a diagonal that is zero, and how many a positive one.
template <class T>
struct InvertRows {
  MatrixView<T> a;
  bool absolute_sum;
  T* weights;

  YOKE_KERNEL Totals<2> operator()(Index i, Lanes lanes) const {
    const auto [diagonal, sum] = sizes_of_row(a, i, lanes);
    if (!lanes.first()) return {};
    const T size = absolute_sum ? sum : diagonal;
    weights[i] = size != 0 ? 1 / size : 0;
    return {{diagonal == 0 && sum != 0 ? 1.0 : 0.0, diagonal > 0 ? 1.0 : 0.0}};
  }
};

/// The incomplete factors on the matrix's pattern. Rows go by colour, and ghosts are left out.
template <class T>
struct IluFactors {
  MatrixView<T> a;
  const Index* colour_of;
  T* values;
  T* inverse_pivots;

  /// Negative below the diagonal, positive above it, and zero on it and for ghosts.
  [[nodiscard]] YOKE_KERNEL Index side(Index row, Index column) const {
    return column < a.rows ? colour_of[column] - colour_of[row] : 0;
  }
};

template <class T>
struct FactorRows {
  IluFactors<T> lu;
  const Index* rows;

  YOKE_KERNEL void operator()(Index item) const {
    const MatrixView<T>& a = lu.a;
    const Index i = rows[item];
    T pivot = 0;
    T largest = 0;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      lu.values[k] = a.values[k];
      if (a.column_of[k] == i) pivot = a.values[k];
      largest = larger(largest, std::fabs(a.values[k]));
    }
    for (Index side = -lu.colour_of[i]; side < 0; ++side) {
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        if (lu.side(i, a.column_of[k]) == side) eliminate(i, k, pivot);
      }
    }
    // A preconditioner only has to be near, so a pivot that vanishes is replaced.
    if (std::fabs(pivot) <= T(1e-10) * largest) pivot = largest;
    lu.inverse_pivots[i] = pivot != 0 ? 1 / pivot : 0;
  }

  YOKE_KERNEL void eliminate(Index i, Index entry, T& pivot) const {
    const MatrixView<T>& a = lu.a;
    const Index j = a.column_of[entry];
    const T factor = lu.values[entry] *= lu.inverse_pivots[j];
    for (Index k = a.starts[j]; k < a.starts[j + 1]; ++k) {
      if (lu.side(j, a.column_of[k]) <= 0) continue;
      if (a.column_of[k] == i) {
        pivot -= factor * lu.values[k];
      } else if (const Index own = a.find(i, a.column_of[k]); own >= 0) {
        lu.values[own] -= factor * lu.values[k];
      }
    }
  }
};

/// With b, a step of the forward solve; without, of the backward solve in place.
template <class T>
struct SubstituteRows {
  IluFactors<T> lu;
  const Index* rows;
  const T* b;
  T* x;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index i = rows[item];
    MatrixView<T> factors = lu.a;
    factors.values = lu.values;
    T sum = 0;
    for_each_entry(factors, i, lanes, [&](Index j, T value) {
      if (b != nullptr ? lu.side(i, j) < 0 : lu.side(i, j) > 0) sum += value * x[j];
    });
    sum = lanes.sum(sum);
    if (lanes.first()) x[i] = b != nullptr ? b[i] - sum : lu.inverse_pivots[i] * (x[i] - sum);
  }
};

}  // namespace yoke
