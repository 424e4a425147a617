#pragma once

#include <vector>

#include "yoke/methods/multigrid/galerkin.hpp"
#include "yoke/parts/stopwatch.hpp"

namespace yoke {

/// The levels of a multigrid method, from the finest down. Here and in the other files of the
/// set-up, T is the precision of the cycle, and S that of the set-up.
template <class T, class S>
struct Hierarchy {
  std::vector<Level<T>> levels;
  MatrixOperatorPtr<T> finest;  // The finest level's equilibrated matrix.
  /// For a refresh, those below each level but the last. Empty unless the options ask for that.
  std::vector<Transfers<S>> transfers;
  /// The sum of the finest level's mismatches, over the refreshes that made new Galerkin products.
  double total_mismatch = 0;
};

/// The set-up phase: coarsens `finest` until a level is small enough to invert, will not shrink or
/// would fill up. Adds a report for each level, with its lap of `watch`.
template <class T, class S>
Hierarchy<T, S> build_hierarchy(LevelMatrix<S> finest, const AmgOptions& options,
                                std::vector<LevelReport>& reports, Stopwatch& watch);

}  // namespace yoke
