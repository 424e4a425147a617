#pragma once

#include "yoke/methods/multigrid/small_dense.hpp"
#include "yoke/methods/relax/block_inverse.hpp"
#include "yoke/sparse/product_kernels.hpp"

// Each reducing kernel here returns the number of singular rows. `modes` is
// `Equilibration::inverse`, which the near-null space is multiplied by.
namespace yoke {

template <class T>
struct InverseRootOfDiagonal {
  MatrixView<T> a;
  double sign;
  double* roots;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    const Index k = a.find(i, i);
    const double diagonal = k >= 0 ? sign * a.values[k] : 0;
    roots[i] = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    return {{diagonal > 0 || sizes_of_row(a, i, Lanes{}).absolute_sum == 0 ? 0.0 : 1.0}};
  }
};

/// The l1 norm of a row is taken after scaling to a unit diagonal, so that the units of the
/// unknowns do not matter.
template <class T>
struct EquilibrateSymmetric {
  MatrixView<T> a;
  const double* roots;
  double sign;
  double* left;
  double* right;
  double* modes;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    double sum = 0;
    for_each_entry(a, i, lanes, [&](Index j, T value) { sum += std::fabs(value) * roots[j]; });
    sum = lanes.sum(sum) * roots[i];
    if (!lanes.first()) return;
    const double factor = sum > 0 ? roots[i] / std::sqrt(sum) : 0;
    left[i] = sign * factor;
    right[i] = factor;
    modes[i] = sum > 0 ? 1 / factor : 0;
  }
};

/// Divides each row by its l1 norm, with the sign of its diagonal.
template <class T>
struct EquilibrateRows {
  MatrixView<T> a;
  double* left;
  double* modes;

  YOKE_KERNEL Totals<1> operator()(Index i, Lanes lanes) const {
    const auto [diagonal, sum] = sizes_of_row(a, i, lanes);
    if (!lanes.first()) return {};
    left[i] = diagonal != 0 ? std::copysign(1.0 / sum, double{diagonal}) : 0;
    modes[i] = diagonal != 0 ? sum : 0;
    return {{diagonal != 0 || sum == 0 ? 0.0 : 1.0}};
  }
};

template <class T>
YOKE_KERNEL void read_diagonal_block(const MatrixView<T>& a, Index i, double factor,
                                     double* block) {
  const Index k = a.find(i, i);
  for (int v = 0; v < a.block_values(); ++v) block[v] = k >= 0 ? factor * a.block(k)[v] : 0;
}

/// Scales by the inverse Cholesky factor of each diagonal block, which becomes the identity.
template <class T>
struct EquilibrateSymmetricBlocks {
  MatrixView<T> a;
  double sign;
  double tolerance;
  double* left;
  double* right;
  double* modes;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    const int n = a.block_rows;
    double u[largest_square];
    double* inverse = right + GlobalIndex{i} * n * n;
    read_diagonal_block(a, i, sign, u);
    const int singular = factor_and_invert(n, u, inverse, tolerance);
    for (int v = 0; v < n * n; ++v) {
      left[GlobalIndex{i} * n * n + v] = sign * inverse[v % n * n + v / n];
      modes[GlobalIndex{i} * n * n + v] = u[v];
    }
    return {{static_cast<double>(singular)}};
  }
};

/// Scales by the inverse of the diagonal block, and then by the largest l1 norm of its rows.
template <class T>
struct EquilibrateBlockRows {
  MatrixView<T> a;
  double* left;
  double* modes;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    const int n = a.block_rows;
    double block[largest_square];
    double* inverse = left + GlobalIndex{i} * n * n;
    double* own_modes = modes + GlobalIndex{i} * n * n;
    read_diagonal_block(a, i, 1, block);
    // An aggregate with fewer unknowns than modes leaves a zero row and column.
    int singular = 0;
    for (int r = 0; r < n; ++r) {
      double size = 0;
      for (int c = 0; c < n; ++c) size += std::fabs(block[r * n + c]) * std::fabs(block[c * n + r]);
      if (size == 0) block[r * n + r] = 1, ++singular;
    }
    for (int v = 0; v < n * n; ++v) own_modes[v] = block[v % n * n + v / n];
    const double bound =
        invert_block(BlockSize<0>{n}, block, inverse) ? largest_row_sum(i, inverse) : 0;
    for (int v = 0; v < n * n; ++v) {
      inverse[v] = bound > 0 ? inverse[v] / bound : 0;
      own_modes[v] *= bound;
    }
    return {{static_cast<double>(bound > 0 ? singular : n)}};
  }

  YOKE_KERNEL double largest_row_sum(Index i, const double* inverse) const {
    const int n = a.block_rows;
    double largest = 0;
    for (int r = 0; r < n; ++r) {
      double sum = 0;
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        for (int c = 0; c < n; ++c) {
          double value = 0;
          for (int m = 0; m < n; ++m) value += inverse[r * n + m] * a.block(k)[m * n + c];
          sum += std::fabs(value);
        }
      }
      largest = larger(largest, sum);
    }
    return largest;
  }
};

/// One value of factor * A B^T and of its transpose, for block diagonal matrices.
struct MultiplyByTransposes {
  int size;
  double factor;
  const double* a;
  const double* b;
  double* product;
  double* transposed;

  YOKE_KERNEL void operator()(Index i) const {
    const Index block = i - i % (size * size);
    const int row = (i - block) / size;
    const int column = (i - block) % size;
    double sum = 0;
    for (int k = 0; k < size; ++k) sum += a[block + row * size + k] * b[block + column * size + k];
    product[i] = transposed[block + column * size + row] = factor * sum;
  }
};

}  // namespace yoke
