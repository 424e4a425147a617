#include "yoke/methods/split/long_rows.hpp"

#include "yoke/methods/split/border_kernels.hpp"

namespace yoke {
namespace {

class LongRowsProduct final : public StoredOperator<double> {
 public:
  LongRowsProduct(const Matrix<double>& matrix, const FieldRows& long_rows)
      : StoredOperator(*matrix.pattern()), matrix_(matrix) {
    for (int p = 0; p < matrix.parts(); ++p) {
      Device& device = matrix.device(p);
      std::vector<LongRow>& own = long_rows_.emplace_back();
      for (const Index row : read_values(device, long_rows.row_at(p), long_rows.rows()->rows(p))) {
        const std::vector<Index> bounds = read_values(device, matrix[p].starts + row, 2);
        own.push_back({row, bounds[0], bounds[1] - bounds[0]});
      }
    }
  }

 private:
  struct LongRow {
    Index row;
    Index first_entry;
    Index length;
  };

  void multiply_rows(int p, RowRange range, const double* x,
                     const Finish<double>& finish) override {
    Device& device = matrix_.device(p);
    const MatrixView<double> a = matrix_[p];
    const auto multiply_until = [&](Index end) {
      launch(device, end - range.begin, CsrProduct<double>{a, x, finish, range.begin},
             matrix_.lanes());
      range.begin = end + 1;
    };
    for (const auto& [row, first_entry, length] : long_rows_[p]) {
      if (row < range.begin || row >= range.end) continue;
      multiply_until(row);
      reduce(device, length, SumRowTerms{a.column_of + first_entry, a.values + first_entry, x},
             sum_[p]);
      launch(device, 1, FinishLongRow{row, sum_[p], finish});
    }
    multiply_until(range.end);
  }

  Matrix<double> matrix_;
  std::vector<std::vector<LongRow>> long_rows_;  // Of each part, ascending.
  Scalar sum_{rows()};
};

}  // namespace

MatrixOperatorPtr<double> make_long_rows_product(const Matrix<double>& matrix,
                                                 const FieldRows& long_rows) {
  return std::make_shared<LongRowsProduct>(matrix, long_rows);
}

}  // namespace yoke
