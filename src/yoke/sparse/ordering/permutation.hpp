#pragma once

#include "yoke/sparse/matrix.hpp"
#include "yoke/sparse/ordering/partition.hpp"
#include "yoke/sparse/ordering/row_order.hpp"

// Reordering a square matrix that is in one part, on that part's device. A node is `node_rows`
// adjacent rows, which stay together.
namespace yoke {

/// Shares of a product's reads of x, judged by a sample. They are near 0 on a grid and near 1 for a
/// random numbering.
struct Scatter {
  double unshared = 0;  // Those that find no use in the cache lines of the node before.
  double remote = 0;    // Those that lie far from the node's own value.
};

Scatter scatter_of(const Matrix<double>& matrix, int node_rows);

/// A matrix on its way to another order of its rows and columns.
class Permutation {
 public:
  /// `order` is on the matrix's device, and must outlive this.
  Permutation(Matrix<double> given, RowOrder order);

  /// Rows are sorted by comparing all pairs of their entries, so none may be very long.
  [[nodiscard]] bool is_affordable() const { return longest_row_ <= 2048; }
  /// As `scatter_of`, in the new order.
  [[nodiscard]] Scatter scatter() const;
  /// The entries before each new row, closely enough to balance parts.
  [[nodiscard]] RowStarts starts() const;
  /// The permuted matrix, in the parts of `rows`. The given one is let go as early as can be.
  [[nodiscard]] Matrix<double> finish(const LayoutPtr& rows) &&;

 private:
  [[nodiscard]] std::vector<Index> starts_at(const std::vector<Index>& rows) const;

  Matrix<double> given_;
  RowOrder order_;
  Buffer<Index> place_of_;
  Buffer<Index> starts_;
  Index longest_row_ = 0;
};

}  // namespace yoke
