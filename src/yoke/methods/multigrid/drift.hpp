#pragma once

#include <span>

#include "yoke/methods/multigrid/cycle.hpp"

namespace yoke {

/// How the Galerkin products of a level's matrix compare with coarse matrices that may be older.
struct Drift {
  double factor = 1;    // The multiple of the coarse matrices that comes nearest.
  double mismatch = 0;  // The share of the products that this multiple misses.
  bool fits = false;

  /// For the coarse correction. One that overshoots harms more than one that falls short.
  [[nodiscard]] double weight() const { return 1 / (factor * (1 + mismatch)); }
};

/// Collective: judges the first of `levels` against the second and the last, by a vector of noise
/// on each.
template <class T>
Drift measure_drift(std::span<Level<T>> levels, double most_mismatch);

}  // namespace yoke
