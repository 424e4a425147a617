#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The sizes in a product of a rows x inner block with an inner x columns one, known to the
/// compiler for the shapes of scalar problems and of elasticity.
template <int Rows, int Inner, int Columns>
struct FixedShape {
  static constexpr int rows = Rows;
  static constexpr int inner = Inner;
  static constexpr int columns = Columns;
  static constexpr int most_values = Rows * Columns;
};

struct AnyShape {
  int rows;
  int inner;
  int columns;
  static constexpr int most_values = largest_block * largest_block;
};

template <class Work>
void with_shape(AnyShape shape, const Work& work) {
  const auto is = [&](auto fixed) {
    if (shape.rows != fixed.rows || shape.inner != fixed.inner || shape.columns != fixed.columns) {
      return false;
    }
    work(fixed);
    return true;
  };
  if (!is(FixedShape<1, 1, 1>{}) && !is(FixedShape<3, 3, 3>{}) && !is(FixedShape<3, 3, 6>{}) &&
      !is(FixedShape<6, 3, 6>{}) && !is(FixedShape<6, 6, 6>{})) {
    work(shape);
  }
}

/// sum += a b
template <class Shape, class A, class B, class Sum>
YOKE_KERNEL void add_product(Shape shape, const A* __restrict a, const B* __restrict b,
                             Sum* __restrict sum) {
  YOKE_UNROLL
  for (int r = 0; r < shape.rows; ++r) {
    YOKE_UNROLL
    for (int k = 0; k < shape.inner; ++k) {
      YOKE_UNROLL
      for (int c = 0; c < shape.columns; ++c) {
        sum[r * shape.columns + c] += a[r * shape.inner + k] * b[k * shape.columns + c];
      }
    }
  }
}

}  // namespace yoke
