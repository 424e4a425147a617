#include "yoke/sparse/formats/jagged.hpp"

#include <map>

#include "yoke/sparse/formats/jagged_kernels.hpp"

namespace yoke {
namespace {

/// The diagonals of one range of a part's rows.
template <class T>
class Diagonals {
 public:
  Diagonals(Device& device, const MatrixView<T>& a, RowRange range) : first_row_(range.begin) {
    const Index rows = range.end - range.begin;
    const Index* starts = a.starts + range.begin;
    longest_ = static_cast<Index>(reduce_to_host(device, rows, LongestRow{starts})[1]);
    const Buffer<Index> keys(device, rows);
    launch(device, rows, KeyByShortfall{starts, longest_, keys.data()});
    Groups sorted = group_by_key(device, keys.data(), rows, longest_ + 1);
    order_ = std::move(sorted.order);

    starts_ = Buffer<Index>(device, longest_ + 1);
    launch(device, longest_, CountDiagonal{sorted.starts.data(), longest_, starts_.data()});
    const Index entries = counts_to_starts(device, starts_);
    column_of_ = Buffer<Index>(device, entries);
    values_ = Buffer<T>(device, entries);
    launch(device, rows, FillDiagonals<T>{a, view()});
  }

  [[nodiscard]] JaggedView<T> view() const {
    return {first_row_, longest_, order_.data(), starts_.data(), column_of_.data(), values_.data()};
  }

 private:
  Index first_row_;
  Index longest_ = 0;
  Buffer<Index> order_;
  Buffer<Index> starts_;
  Buffer<Index> column_of_;
  Buffer<T> values_;
};

/// Each range is sorted by itself, so that the interior still need not wait for the ghosts.
template <class T>
class JaggedOperator final : public StoredOperator<T> {
 public:
  explicit JaggedOperator(const Matrix<T>& matrix)
      : StoredOperator<T>(*matrix.pattern()), by_first_row_(matrix.parts()) {
    for (int p = 0; p < matrix.parts(); ++p) {
      const RowRange interior = this->interior(p);
      for (const RowRange range :
           {RowRange{0, interior.begin}, interior, RowRange{interior.end, matrix[p].rows}}) {
        if (range.begin == range.end) continue;
        by_first_row_[p].try_emplace(range.begin, matrix.device(p), matrix[p], range);
      }
    }
  }

 private:
  void multiply_rows(int p, RowRange range, const T* x, const Finish<T>& finish) override {
    with_row_type(finish, [&]<class Row>() {
      launch(this->rows()->device(p), range.end - range.begin,
             JaggedProduct<T, Row>{by_first_row_[p].at(range.begin).view(), x, finish});
    });
  }

  std::vector<std::map<Index, Diagonals<T>>> by_first_row_;
};

}  // namespace

template <class T>
MatrixOperatorPtr<T> make_jagged(const Matrix<T>& matrix) {
  return std::make_shared<JaggedOperator<T>>(matrix);
}

template MatrixOperatorPtr<float> make_jagged(const Matrix<float>&);
template MatrixOperatorPtr<double> make_jagged(const Matrix<double>&);

}  // namespace yoke
