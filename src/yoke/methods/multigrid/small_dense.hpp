#pragma once

#include "yoke/sparse/matrix.hpp"

// Square matrices of up to `largest_block` rows, stored by rows, for use inside kernels.
namespace yoke {

inline constexpr int largest_square = largest_block * largest_block;

/// Overwrites a symmetric matrix with its upper Cholesky factor U, and writes the inverse of U.
/// A column whose pivot falls below `tolerance` times its diagonal depends on those before it: it
/// gets a zero row in U and a zero column in the inverse. Returns how many do.
YOKE_KERNEL int factor_and_invert(int n, double* u, double* inverse, double tolerance) {
  int dependent = 0;
  for (int i = 0; i < n; ++i) {
    const double diagonal = u[i * n + i];
    for (int j = 0; j < n; ++j) {
      for (int k = 0; k < i; ++k) u[i * n + j] -= u[k * n + i] * u[k * n + j];
    }
    const bool usable = diagonal > 0 && u[i * n + i] > tolerance * diagonal;
    const double factor = usable ? 1 / std::sqrt(u[i * n + i]) : 0;
    dependent += usable ? 0 : 1;
    for (int j = 0; j < n; ++j) u[i * n + j] = j < i ? 0 : factor * u[i * n + j];
    for (int r = 0; r < n; ++r) {
      double sum = r == i ? 1 : 0;
      for (int k = r; k < i; ++k) sum -= inverse[r * n + k] * u[k * n + i];
      inverse[r * n + i] = factor * sum;
    }
  }
  return dependent;
}

}  // namespace yoke
