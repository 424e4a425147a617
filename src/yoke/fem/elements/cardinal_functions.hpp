#pragma once

#include "yoke/fem/elements/narrowing.hpp"
#include "yoke/fem/elements/quadrature.hpp"

namespace yoke {

/// For each point of a rule from `quadrature`, the polynomial that is one there and zero at the
/// others. Together they span the shape functions whose mass the rule integrates.
class CardinalFunctions {
 public:
  YOKE_KERNEL CardinalFunctions(CellShape shape, int dimension, const WeightedPoint* points,
                                int count)
      : narrowing_(shape),
        dimension_(dimension),
        count_(count),
        is_simplex_rule_(narrowing_.along_y && count == dimension + 1) {
    if (is_simplex_rule_) {
      nodes_[0][0] = points[0].at[0], nodes_[0][1] = points[1].at[0];
      return;
    }
    while (side_ * (dimension > 1 ? side_ : 1) * (dimension > 2 ? side_ : 1) < count) ++side_;
    for (int d = 0, step = 1; d < dimension; ++d, step *= side_) {
      for (int k = 0; k < side_; ++k) nodes_[d][k] = narrowing_.to_cube(points[k * step].at)[d];
    }
  }

  /// Adds `factor` times each one's value at a point of the cube to its sum.
  YOKE_KERNEL void add(const Position& in_cube, double factor, double* sums) const {
    if (is_simplex_rule_) {
      const Position point = narrowing_.from_cube(in_cube);
      sums[0] += factor;
      for (int d = 0; d < dimension_; ++d) {
        const double share = factor * (point[d] - nodes_[0][0]) / (nodes_[0][1] - nodes_[0][0]);
        sums[1 + d] += share, sums[0] -= share;
      }
      return;
    }
    double of_axis[3][most_side] = {{1}, {1}, {1}};
    for (int d = 0; d < dimension_; ++d) {
      for (int k = 0; k < side_; ++k) of_axis[d][k] = lagrange(nodes_[d], k, in_cube[d]);
    }
    for (int z = 0, q = 0; q < count_; ++z) {
      for (int y = 0; y < side_ && q < count_; ++y) {
        const double of_line = factor * of_axis[2][z] * of_axis[1][y];
        for (int x = 0; x < side_; ++x) sums[q++] += of_line * of_axis[0][x];
      }
    }
  }

 private:
  static constexpr int most_side = 4;

  [[nodiscard]] YOKE_KERNEL double lagrange(const double* nodes, int own, double at) const {
    double above = 1;
    double below = 1;
    for (int k = 0; k < side_; ++k) {
      if (k != own) above *= at - nodes[k], below *= nodes[own] - nodes[k];
    }
    return above / below;
  }

  Narrowing narrowing_;
  int dimension_;
  int count_;
  bool is_simplex_rule_;  // With one point towards each corner. Any other is a product rule.
  int side_ = 1;
  double nodes_[3][most_side] = {};
};

}  // namespace yoke
