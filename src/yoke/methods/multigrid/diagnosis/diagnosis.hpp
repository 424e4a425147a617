#pragma once

#include "yoke/methods/multigrid/modes.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// What a matrix needs beyond the usual hierarchy.
struct Diagnosis {
  /// A row with more entries than this is dense. It is zero if there is no such row.
  Index longest_sparse_row = 0;
  /// The couplings of a scalar matrix are so much weaker in some directions that rounding the
  /// strong ones to single precision would outweigh the energy of its smoothest vectors.
  bool is_too_anisotropic = false;
  /// A scalar matrix looks like the square of a Laplacian.
  bool is_fourth_order = false;
  /// The body of an elastic system is far longer than it is thick.
  bool is_slender = false;
  /// Many rows have a sum that opposes their diagonal, as when rows and columns are scaled.
  bool is_unevenly_scaled = false;
  /// Some rows are far from annulling constants, as where a flow converges or charges drift.
  bool has_outweighed_rows = false;
};

/// Collective: reads the lengths of a scalar matrix's rows and the entries of a sample of them, in
/// one kernel. A node has `unknowns` rows, and `modes` is the given near-null space, or null.
Diagnosis diagnose(const Matrix<double>& a, int unknowns, const Modes<double>* modes);

}  // namespace yoke
