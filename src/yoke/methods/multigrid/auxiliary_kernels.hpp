#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

/// The diagonal of the matrix, with a zero for each Dirichlet edge.
struct FreeDiagonal {
  MatrixView<double> a;
  double* diagonal;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const auto [own, sum] = sizes_of_row(a, i, lanes);
    if (lanes.first()) diagonal[i] = sum > std::fabs(own) ? own : 0;
  }
};

/// The interpolation from a nodal space to the free edges: of a vector field along one axis if the
/// edges' `lengths` along it are given, and else of gradients.
struct InterpolateToEdges {
  MatrixView<double> gradient;
  const double* diagonal;
  const double* lengths;
  const double* is_kept;  // For gradients: each node's 1 or 0.
  double* values;

  YOKE_KERNEL void operator()(Index i) const {
    for (Index k = gradient.starts[i]; k < gradient.starts[i + 1]; ++k) {
      const double value = gradient.values[k];
      values[k] = diagonal[i] == 0     ? 0
                  : lengths != nullptr ? 0.5 * std::fabs(value) * lengths[i]
                                       : value * is_kept[gradient.column_of[k]];
    }
  }
};

/// Keeps the nodes with no Dirichlet edge and, if the Galerkin product Gᵀ A G is given, a gradient
/// that is not in the null space. Returns their number.
struct KeepNodes {
  MatrixView<double> edges_of_nodes;
  const double* diagonal;
  MatrixView<double> galerkin;
  double* is_kept;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    double sum = 0;
    bool kept = true;
    for (Index k = edges_of_nodes.starts[i]; k < edges_of_nodes.starts[i + 1]; ++k) {
      sum += diagonal[edges_of_nodes.column_of[k]];
      kept = kept && diagonal[edges_of_nodes.column_of[k]] != 0;
    }
    if (galerkin.values != nullptr)
      kept = kept && galerkin.values[galerkin.find(i, i)] > 1e-12 * sum;
    is_kept[i] = kept ? 1 : 0;
    return {{is_kept[i]}};
  }
};

struct LargestDiagonal {
  MatrixView<double> a;
  YOKE_KERNEL Totals<0, 1> operator()(Index i) const { return {{a.values[a.find(i, i)]}}; }
};

/// A node that a space leaves out, or whose edges have no length along its axis, gets `size` on its
/// diagonal. The other diagonals are shifted a little: a space holds fields with hardly any curl,
/// and solving for those would only magnify rounding errors.
struct RegulariseDiagonal {
  MatrixView<double> a;
  double size;
  double* values;

  YOKE_KERNEL void operator()(Index i) const {
    double& diagonal = values[a.find(i, i)];
    diagonal = diagonal > 1e-24 * size ? (1 + 1e-9) * diagonal : size;
  }
};

}  // namespace yoke
