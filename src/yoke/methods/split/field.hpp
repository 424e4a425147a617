#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "yoke/methods/split/role.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Some rows of a square scalar matrix, in their order, each in the part that has it. A part may
/// have none. All of it is collective.
class FieldRows {
 public:
  FieldRows() = default;
  /// The rows that have one of the `wanted` roles.
  FieldRows(const Matrix<double>& whole, const Vector<RowRole>& roles,
            std::initializer_list<RowRole> wanted);

  [[nodiscard]] const LayoutPtr& rows() const { return row_at_.layout(); }
  /// Its ghosts are those of the whole matrix that are in the field.
  [[nodiscard]] const ExchangePtr& columns() const { return columns_; }
  /// The whole part's row for each of the field's.
  [[nodiscard]] const Index* row_at(int part) const { return row_at_[part]; }
  /// The field's column for each of the whole part's, or -1.
  [[nodiscard]] const Index* place_of(int part) const { return place_of_[part].data(); }

  /// own = factors * whole, where `factors` is of the field's rows, or empty.
  void gather(const Vector<double>& whole, Vector<double>& own,
              const Vector<double>& factors = {}) const;
  [[nodiscard]] Vector<double> gathered(const Vector<double>& whole) const;
  /// Leaves the other rows of `whole` as they are.
  void scatter(const Vector<double>& own, Vector<double>& whole) const;

  /// Takes the user's numbers of this rank's rows of the whole matrix, if it has been reordered,
  /// and gives the place of each of the field's rows among the field's, in the user's order.
  [[nodiscard]] std::optional<std::vector<Index>> given_order(
      const std::optional<std::vector<Index>>& given) const;

 private:
  LayoutPtr whole_rows_;
  Vector<Index> row_at_;
  std::vector<Buffer<Index>> place_of_;
  ExchangePtr columns_;
};

/// Which entries of a matrix make a block of it.
struct BlockChoice {
  const FieldRows* rows = nullptr;  // Null for all, here and for the columns.
  const FieldRows* columns = nullptr;
  const Vector<double>* factors = nullptr;  // One for each row of the whole matrix.
  /// Stored zeros may be all that shows the nodes of a diagonal block.
  bool keeps_zeros = false;
  /// The rows of the field `columns` become those of the identity.
  bool has_identity = false;
};

Matrix<double> extract_block(const Matrix<double>& whole, const BlockChoice& choice);

/// The Schur complement of a field, if the inverse of the other rows' block were diagonal:
/// factors * (K_ff - K_fo diag(weights) K_of), where f is the field and o the other rows. Both
/// vectors are of the whole matrix's rows. A row with no weight is left out.
Matrix<double> eliminate_others(const Matrix<double>& whole, const FieldRows& field,
                                const Vector<double>& weights, const Vector<double>& factors);

}  // namespace yoke
