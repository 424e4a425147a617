#pragma once

#include "yoke/methods/multigrid/aggregation/aggregates.hpp"
#include "yoke/methods/multigrid/coarsening.hpp"

// The tentative prolongator has the modes, cut into aggregates, as its columns. These functions
// smooth it by one damped Jacobi step, and truncate each row to a few aggregates in a way that
// keeps the modes in its range. The tentative prolongator itself is never stored.
namespace yoke {

/// With this threshold no connection counts, and each node keeps its own aggregate alone.
inline constexpr double above_all_connections = 2;

/// For one mode. The step is with the filtered matrix: connections below `threshold` times the
/// row's strongest are lumped onto the diagonal.
template <class T>
Prolongator<T> scalar_prolongator(const StrengthMatrix<T>& strength, const Aggregates& aggregates,
                                  double threshold);

/// For several modes or a matrix of blocks. The step is with `weight` times the equilibrated `a`,
/// and a row keeps no aggregate that only connections below the threshold lead to.
template <class T>
Prolongator<T> block_prolongator(const Matrix<T>& a, const StrengthMatrix<T>& strength,
                                 const Modes<T>& modes, const Aggregates& aggregates,
                                 double threshold, double weight);

}  // namespace yoke
