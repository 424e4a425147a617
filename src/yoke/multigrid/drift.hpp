#pragma once

#include "yoke/multigrid/cycle.hpp"

namespace yoke {

/// How the Galerkin product of the finest matrix compares with a coarse matrix that may be older.
struct Drift {
  double factor = 1;    // The multiple of the coarse matrix that comes nearest.
  double mismatch = 0;  // The share of the product that this multiple misses.
};

/// Collective: judges by one vector of noise on the level `depth`.
template <class T>
Drift measure_drift(Hierarchy<T>& levels, std::size_t depth);

}  // namespace yoke
