#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Where the incomplete factors of each part have blocks, and the levels in which their rows can be
/// worked at once, forwards and backwards.
struct FillPattern {
  Pattern pattern;  // Without the diagonal and the ghosts. Its columns are in no order.
  Vector<Index> level_of;
  int levels = 0;
};

/// Collective, and on the host. It keeps what arises from at most `fill` eliminations in a row, as
/// in Saad, "Iterative methods for sparse linear systems". Rows are eliminated by ascending `keys`,
/// which are for all rows of this rank, or without keys in their own order.
/// Throws MethodError if the factors would not fit.
FillPattern fill_pattern(const Matrix<double>& a, const std::vector<Index>& keys, int fill);

}  // namespace yoke
