#pragma once

#include <vector>

#include "yoke/methods/multigrid/galerkin.hpp"
#include "yoke/parts/stopwatch.hpp"

namespace yoke {

/// The levels of a multigrid method, from the finest down.
template <class T>
struct Hierarchy {
  std::vector<Level<T>> levels;
  MatrixOperatorPtr<T> finest;  // The finest level's equilibrated matrix.
  /// For a refresh, those below each level but the last. Empty unless the options ask for that.
  std::vector<Transfers<T>> transfers;
  /// The sum of the finest level's mismatches, over the refreshes that made new Galerkin products.
  double total_mismatch = 0;
};

/// The set-up phase: coarsens `finest` until a level is small enough to invert or will not shrink.
/// Adds a report for each level, with its lap of `watch`.
template <class T>
Hierarchy<T> build_hierarchy(LevelMatrix<T> finest, const AmgOptions& options,
                             std::vector<LevelReport>& reports, Stopwatch& watch);

}  // namespace yoke
