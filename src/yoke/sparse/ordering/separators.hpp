#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The size of a Cholesky factor, and the operations that compute it.
struct FillEstimate {
  double entries = 0;
  double flops = 0;
  bool is_of_network = false;  // Its rows are short and uneven, as those of a mesh are not.
};

/// Collective: estimates the fill of nested dissection from two breadth-first searches, for a
/// square matrix whose nodes have `block_size` rows. It is right within a small factor on a mesh,
/// but far too high on a network that is nearly a tree.
FillEstimate estimate_fill(const Matrix<double>& matrix, int block_size);

}  // namespace yoke
