#include "yoke/sparse/matrix.hpp"

#include <algorithm>

#include "yoke/sparse/host_rows.hpp"

namespace yoke {
namespace {

/// With one part the user's columns are local already, so the arrays go up as they are.
MatrixPart<double> upload_whole(const HostMatrix& matrix, Device& device) {
  const std::vector<Index> starts(matrix.row_starts.begin(), matrix.row_starts.end());
  return {Buffer<Index>(device, starts), Buffer<Index>::lend_or_copy(device, matrix.column_of),
          Buffer<double>::lend_or_copy(device, matrix.values)};
}

HostRows<double> rows_of(const HostMatrix& matrix, GlobalIndex first, Index count) {
  const GlobalIndex begin = matrix.row_starts[first];
  const GlobalIndex end = matrix.row_starts[first + count];
  HostRows<double> rows;
  for (Index i = 1; i <= count; ++i) rows.starts.push_back(matrix.row_starts[first + i] - begin);
  rows.columns.assign(matrix.column_of.begin() + begin, matrix.column_of.begin() + end);
  rows.values.assign(matrix.values.begin() + begin, matrix.values.begin() + end);
  return rows;
}

}  // namespace

Matrix<double> upload(const HostMatrix& matrix, const LayoutPtr& rows, const LayoutPtr& columns) {
  Exchange::Wanted wanted(rows->parts());
  for (int p = 0; p < rows->parts() && rows->parts() > 1; ++p) {
    std::copy_if(matrix.column_of.begin() + matrix.row_starts[rows->first(p)],
                 matrix.column_of.begin() + matrix.row_starts[rows->first(p) + rows->rows(p)],
                 std::back_inserter(wanted[p]), [&](Index j) { return !columns->owns(p, j); });
  }
  auto exchange = std::make_shared<const Exchange>(columns, std::move(wanted));
  std::vector<MatrixPart<double>> parts;
  parts.reserve(rows->parts());
  for (int p = 0; p < rows->parts(); ++p) {
    parts.push_back(rows->parts() == 1 ? upload_whole(matrix, rows->device(p))
                                       : upload_rows(rows_of(matrix, rows->first(p), rows->rows(p)),
                                                     *exchange, p, 1));
  }
  return {rows, std::move(exchange), std::move(parts)};
}

template <class T>
HostMatrix download(const Matrix<T>& matrix) {
  HostMatrix whole;
  whole.rows = static_cast<Index>(matrix.rows()->total());
  whole.columns = static_cast<Index>(matrix.columns()->layout()->total());
  std::vector<std::pair<Index, double>> row;
  for (int p = 0; p < matrix.parts(); ++p) {
    const HostRows<T> rows = download_rows(matrix[p], *matrix.columns(), p);
    for (Index i = 0; i < rows.size(); ++i) {
      row.clear();
      for (Index k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
        row.emplace_back(rows.columns[k], rows.values[k]);
      }
      std::sort(row.begin(), row.end());
      for (const auto& [column, value] : row) {
        whole.column_of.push_back(column);
        whole.values.push_back(value);
      }
      whole.row_starts.push_back(static_cast<GlobalIndex>(whole.values.size()));
    }
  }
  return whole;
}

template HostMatrix download(const Matrix<float>&);
template HostMatrix download(const Matrix<double>&);

}  // namespace yoke
