#pragma once

#include <functional>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The nested coarser spaces that a discretisation offers for geometric multigrid.
struct Geometry {
  int spaces = 0;
  /// Collective: the interpolation from the level at `depth + 1` to that at `depth`, whose nodes
  /// have the layout `rows`. Its columns are on the same devices.
  std::function<Matrix<double>(int depth, const LayoutPtr& rows)> prolongation;
  /// Collective: one vector an axis, for the coarsest space's nodes in this layout. Only a field of
  /// displacements needs them, for its rigid-body modes.
  std::function<std::vector<Vector<double>>(const LayoutPtr& nodes)> coordinates;
  /// Whether `auto` should prefer these spaces to algebraic multigrid.
  bool is_advised = false;
  /// Whether the body bends so easily that single precision would lose its softest motions.
  bool is_slender = false;
};

}  // namespace yoke
