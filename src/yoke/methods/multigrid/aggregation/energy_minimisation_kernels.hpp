#pragma once

#include "yoke/methods/multigrid/aggregation/prolongator_kernels.hpp"

// A row x of the prolongator keeps the modes if x Z does not change, where Z is the rows of the
// coarse modes in that node's aggregates. So a step is projected by I - Z (Zᵀ Z)⁻¹ Zᵀ.
namespace yoke {

/// For each node, the inverse of the upper Cholesky factor of Zᵀ Z.
struct FactorConstraints {
  MatrixView<double> p;
  ModesView<const double> coarse;
  double* inverses;

  YOKE_KERNEL void operator()(Index i) const {
    const int n = coarse.count;
    double gram[largest_square] = {};
    for (Index k = p.starts[i]; k < p.starts[i + 1]; ++k)
      add_to_gram(coarse, p.column_of[k], n, gram);
    factor_and_invert(n, gram, inverses + GlobalIndex{i} * n * n, dependence_tolerance<double>);
  }
};

/// One scalar row of next = P + momentum (P - previous) - size * projection of A P, which replaces
/// `previous`. `Count` is the number of modes, or zero if the compiler does not know it.
template <int Count>
struct LowerEnergy {
  static constexpr int room = Count > 0 ? Count : largest_block;
  using Row = double[most_aggregates_per_node][room];

  MatrixView<double> a;
  MatrixView<double> p;
  MatrixView<double> whole_p;  // With the rows of the ghosts of `a`, and its own column numbers.
  ModesView<const double> coarse;
  const double* inverses;
  double size;
  double momentum;
  double* previous;

  YOKE_KERNEL void operator()(Index row) const {
    const int n = count();
    const Index i = row / a.block_rows;
    const int unknown = row % a.block_rows;
    Row gradient = {};
    multiply(i, unknown, gradient);
    project(i, gradient);
    for (Index k = p.starts[i]; k < p.starts[i + 1]; ++k) {
      const GlobalIndex first = (GlobalIndex{k} * a.block_rows + unknown) * n;
      for (int m = 0; m < n; ++m) {
        const double now = p.values[first + m];
        const double last_step = momentum != 0 ? now - previous[first + m] : 0;
        previous[first + m] = now + momentum * last_step - size * gradient[k - p.starts[i]][m];
      }
    }
  }

 private:
  [[nodiscard]] YOKE_KERNEL int count() const { return Count > 0 ? Count : coarse.count; }

  /// The row of A P, in the columns that P has there.
  YOKE_KERNEL void multiply(Index i, int unknown, Row& sums) const {
    const int n = count();
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index j = a.column_of[k];
      const double* entries = a.block(k) + unknown * a.block_rows;
      for (Index e = whole_p.starts[j]; e < whole_p.starts[j + 1]; ++e) {
        int place = -1;
        for (Index own = whole_p.starts[i]; own < whole_p.starts[i + 1]; ++own)
          place = whole_p.column_of[own] == whole_p.column_of[e] ? own - whole_p.starts[i] : place;
        if (place < 0) continue;
        double sum[room] = {};
        for (int c = 0; c < a.block_rows; ++c) {
          for (int m = 0; m < n; ++m) sum[m] += entries[c] * whole_p.block(e)[c * n + m];
        }
        for (int m = 0; m < n; ++m) sums[place][m] += sum[m];
      }
    }
  }

  YOKE_KERNEL void project(Index i, Row& x) const {
    const int n = count();
    const auto for_each_constraint = [&](auto visit) {
      for (Index k = p.starts[i]; k < p.starts[i + 1]; ++k) {
        for (int m = 0; m < n; ++m) {
          for (int c = 0; c < n; ++c)
            visit(x[k - p.starts[i]][c], m, coarse.of[m][p.column_of[k] * n + c]);
        }
      }
    };
    double moved[room] = {};
    for_each_constraint([&](double value, int m, double z) { moved[m] += value * z; });
    const double* inverse = inverses + GlobalIndex{i} * n * n;
    double multipliers[room] = {};
    for (int c = 0; c < n; ++c) {
      double sum = 0;
      for (int m = 0; m <= c; ++m) sum += moved[m] * inverse[m * n + c];
      for (int m = 0; m <= c; ++m) multipliers[m] += sum * inverse[m * n + c];
    }
    for_each_constraint([&](double& value, int m, double z) { value -= multipliers[m] * z; });
  }
};

}  // namespace yoke
