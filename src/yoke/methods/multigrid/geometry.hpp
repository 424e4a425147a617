#pragma once

#include <functional>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The coarser spaces that a discretisation hands down to multigrid.
struct Geometry {
  int spaces = 0;
  /// Collective: the prolongation to the level at `depth`, whose rows are in these parts, from the
  /// next. Its columns are on the same devices.
  std::function<Matrix<double>(int depth, const LayoutPtr& rows)> prolongation;
  /// Collective: those of the last space's nodes, which are in these parts. Only a field of
  /// displacements needs them, for its rigid-body modes.
  std::function<std::vector<Vector<double>>(const LayoutPtr& nodes)> coordinates;
  /// Whether `auto` should use them.
  bool is_advised = false;
  /// Whether the body bends so easily that single precision would lose its softest motions.
  bool is_slender = false;
};

}  // namespace yoke
