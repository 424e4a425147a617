#pragma once

#include "yoke/parts/scalar.hpp"

// Projections off the null vectors of floating bodies. Sums go by chunks of a body's rows, in a
// fixed order.
namespace yoke {

/// Makes the rows that do not float a last group.
struct KeysOfBodies {
  const Index* bodies;
  Index count;
  Index* keys;
  YOKE_KERNEL void operator()(Index i) const { keys[i] = bodies[i] >= 0 ? bodies[i] : count; }
};

/// A null vector u, and the direction in which a projection moves x.
struct NullDirection {
  const double* shape;       // Of u; null for ones.
  const double* row_scales;  // If given, the direction is u times the rows' sizes, and not u.
  double unit;               // Keeps those sizes in range.

  [[nodiscard]] YOKE_KERNEL double vector(Index i) const { return shape != nullptr ? shape[i] : 1; }
  [[nodiscard]] YOKE_KERNEL double direction(Index i) const {
    if (row_scales == nullptr) return vector(i);
    return row_scales[i] > 0 ? vector(i) / (row_scales[i] * unit) : 0;
  }
};

struct WriteDirection {
  NullDirection null;
  double* direction;
  YOKE_KERNEL void operator()(Index i) const { direction[i] = null.direction(i); }
};

/// For each chunk, the inner products of u with x and with the direction.
struct SumChunks {
  const Index* chunk_starts;
  const Index* rows;
  NullDirection null;
  const double* x;
  double* sums;

  YOKE_KERNEL void operator()(Index chunk, Lanes lanes) const {
    double with_x = 0;
    double with_direction = 0;
    YOKE_UNROLL_BY_FOUR
    for (Index k = chunk_starts[chunk] + lanes.index; k < chunk_starts[chunk + 1];
         k += lanes.count) {
      const Index i = rows[k];
      with_x += null.vector(i) * x[i];
      with_direction += null.vector(i) * null.direction(i);
    }
    with_x = lanes.sum(with_x);
    with_direction = lanes.sum(with_direction);
    if (!lanes.first()) return;
    sums[2 * GlobalIndex{chunk}] = with_x;
    sums[2 * GlobalIndex{chunk} + 1] = with_direction;
  }
};

struct SumBodies {
  const Index* first_chunks;
  const double* chunk_sums;
  double* sums;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index body = item / 2;
    double sum = 0;
    YOKE_UNROLL_BY_FOUR
    for (Index k = first_chunks[body] + lanes.index; k < first_chunks[body + 1]; k += lanes.count) {
      sum += chunk_sums[2 * GlobalIndex{k} + item % 2];
    }
    sum = lanes.sum(sum);
    if (lanes.first()) sums[item] = sum;
  }
};

struct SubtractFromBodies {
  const Index* bodies;
  NullDirection null;
  const double* sums;
  double* x;

  YOKE_KERNEL void operator()(Index i) const {
    if (bodies[i] < 0) return;
    const double* own = sums + 2 * GlobalIndex{bodies[i]};
    if (own[1] != 0) x[i] -= own[0] / own[1] * null.direction(i);
  }
};

struct IndicateBodies {
  const Index* bodies;  // Null if all rows float.
  double* x;
  YOKE_KERNEL void operator()(Index i) const { x[i] = bodies == nullptr || bodies[i] >= 0 ? 1 : 0; }
};

}  // namespace yoke
