#pragma once

#include <vector>

#include "yoke/methods/direct/factor_kernels.hpp"

// The parts of a fill-reducing ordering that MUMPS does not have in every build. Rows, columns and
// places are counted from one, as MUMPS counts them.
namespace yoke {

/// Where a square matrix has entries. They may repeat, and the ordering is that of A + A^T.
struct EntryList {
  Index size = 0;
  std::vector<Index> rows;
  std::vector<Index> columns;

  /// Whether a row or column is so long that it would slow a search for least fill.
  [[nodiscard]] bool has_dense_rows() const;
};

/// The place of each row in METIS's order, or nothing if the graph is too large for its indices.
/// Karypis and Kumar, "A fast and high quality multilevel scheme for partitioning irregular
/// graphs".
std::vector<Index> nested_dissection(const EntryList& entries);

/// Gives each row of a symmetric matrix whose diagonal is weak a partner, with which it makes a
/// stable 2x2 pivot. Otherwise its pivot would be put off again and again, and the fronts would
/// swell: Duff and Pralet, "Strategies for scaling and pivoting for sparse symmetric indefinite
/// problems".
class PivotPairs {
 public:
  /// The host must be able to read `matrix`.
  explicit PivotPairs(const FactorView& matrix);

  /// The graph to order, in which a pair may be one node.
  [[nodiscard]] EntryList compressed(const EntryList& entries) const;
  /// The places of the rows, from those of the nodes.
  [[nodiscard]] std::vector<Index> expanded(const std::vector<Index>& place_of_node) const;

 private:
  [[nodiscard]] bool is_open(Index row) const { return is_weak_[row] && partner_[row] < 0; }
  void join(Index i, Index j);
  void match_greedily(const FactorView& matrix, double share);
  void match_along_paths(const FactorView& matrix, double least_entry);

  std::vector<bool> is_weak_;
  std::vector<Index> partner_;  // -1 for none.
  std::vector<Index> node_of_;
  Index nodes_ = 0;
};

}  // namespace yoke
