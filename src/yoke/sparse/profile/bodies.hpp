#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The connected components of a matrix's graph in which every row adds up to zero. A constant on
/// any one of them is a null vector.
struct FloatingBodies {
  Index count = 0;
  /// The body of each row, or -1. Empty if there are none, or if one has all the rows.
  Vector<Index> of_row;
  /// Whether a body is only some of a component's rows, such as the real parts.
  bool are_split = false;
};

/// A matrix as a graph of scalar rows.
struct RowGraph {
  const Matrix<double>& matrix;
  const Exchange& columns;
  /// The size of each row's sum, which ties it to the ground. Zero where that is only rounding.
  const Vector<double>& groundings;
  bool symmetric;
  /// If given, as `SurveyRows` makes them, row sums do not count. Entries are then measured by
  /// `share_of_entry`, and the ground is `anchor_row` and the rows that are not coupled.
  const Vector<double>* root_scales = nullptr;
  GlobalIndex anchor_row = 0;
};

/// Collective. Entries and groundings up to `threshold` are left out. The bodies that were found
/// at a higher threshold, if there were any, spare it the rows outside them.
FloatingBodies find_floating_bodies(const RowGraph& graph, double threshold,
                                    const FloatingBodies& earlier = {});

/// Collective: makes a body of each of a node's unknowns, or of the real and the imaginary parts,
/// if each has a constant null vector of its own.
void split_by_unknown(const RowGraph& graph, int block_size, FloatingBodies& bodies);

}  // namespace yoke
