#pragma once

#include "yoke/core/index.hpp"

namespace yoke {

/// What a row is to a saddle-point matrix [A Bᵀ; B -C].
enum class RowRole : Index {
  primal,      // A row of A.
  constraint,  // A row of B.
  fixed,       // It has only a diagonal, as for a Dirichlet condition, or is empty.
  dense
};

}  // namespace yoke
