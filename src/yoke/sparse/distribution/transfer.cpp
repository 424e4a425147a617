#include "yoke/sparse/distribution/transfer.hpp"

#include <algorithm>

#include "yoke/parts/redistribution.hpp"
#include "yoke/sparse/distribution/host_rows.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {
namespace {

/// Columns ascend, so only the ends of a row are looked at.
std::vector<GlobalIndex> columns_outside(const HostMatrix& matrix,
                                         std::span<const GlobalIndex> starts, GlobalIndex first,
                                         GlobalIndex end) {
  std::vector<GlobalIndex> outside;
  if (first == 0 && end == matrix.columns) return outside;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    GlobalIndex low = starts[i];
    GlobalIndex high = starts[i + 1] - 1;
    while (low <= high && matrix.column_of[low] < first) outside.push_back(matrix.column_of[low++]);
    while (low <= high && matrix.column_of[high] >= end)
      outside.push_back(matrix.column_of[high--]);
  }
  return outside;
}

MatrixPart<double> upload_part(const HostMatrix& matrix, std::span<const GlobalIndex> starts,
                               Device& device, LocalNumbering numbering) {
  std::vector<Index> local_starts(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i)
    local_starts[i] = static_cast<Index>(starts[i] - starts[0]);
  const auto columns = std::span(matrix.column_of).subspan(starts[0], local_starts.back());
  const int each = matrix.block_values();
  const auto values = std::span(matrix.values).subspan(starts[0] * each, columns.size() * each);
  if (numbering.own == matrix.columns) {
    return {Buffer<Index>(device, local_starts), Buffer<Index>::lend_or_copy(device, columns),
            Buffer<double>::lend_or_copy(device, values)};
  }
  MatrixPart<double> part{{device, local_starts}, {device, columns}, {device, values}};
  launch(
      device, static_cast<Index>(starts.size() - 1),
      LocaliseRow{part.starts.data(), numbering, part.column_of.data(), part.values.data(), each},
      8);
  return part;
}

/// The rows of each of this rank's parts in `to`.
template <class T>
std::vector<HostRows<T>> move_rows(const Matrix<T>& matrix, const Layout& to) {
  std::vector<HostRows<T>> own;
  own.reserve(matrix.parts());
  for (int p = 0; p < matrix.parts(); ++p)
    own.push_back(download_rows(matrix[p], *matrix.columns(), p));
  std::vector<Letter> letters;
  for (const SharedRows& shared : shared_rows(*matrix.rows(), to)) {
    HostRows<T> rows;
    for (Index i = 0; i < shared.rows; ++i) {
      rows.append(own[shared.part], shared.offset + i, matrix.block_values());
    }
    letters.push_back({matrix.rows()->piece(shared.part), shared.piece});
    rows.put_into(letters.back());
  }
  own.clear();
  own.resize(to.parts());
  for (Letter& letter : to.post(std::move(letters))) own[to.part_of(letter.to)].take_from(letter);
  return own;
}

}  // namespace

Matrix<double> upload(const HostMatrix& matrix, const LayoutPtr& rows, const LayoutPtr& columns) {
  const auto starts_of = [&](int p) {
    return std::span(matrix.row_starts).subspan(rows->first(p) - rows->first(0), rows->rows(p) + 1);
  };
  Exchange::Wanted wanted;
  for (int p = 0; p < rows->parts(); ++p) {
    wanted.push_back(
        columns_outside(matrix, starts_of(p), columns->first(p), columns->first(p + 1)));
  }
  auto exchange = std::make_shared<const Exchange>(columns, std::move(wanted));
  std::vector<MatrixPart<double>> parts;
  parts.reserve(rows->parts());
  for (int p = 0; p < rows->parts(); ++p) {
    parts.push_back(upload_part(matrix, starts_of(p), rows->device(p), exchange->numbering(p)));
  }
  return {rows, std::move(exchange), std::move(parts), matrix.block_size, matrix.block_size};
}

void upload_values(const HostMatrix& matrix, Matrix<double>& uploaded) {
  GlobalIndex first = 0;
  for (int p = 0; p < uploaded.parts(); first += uploaded[p++].entries) {
    const MatrixView<double> part = uploaded[p];
    const int each = matrix.block_values();
    if (part.values == matrix.values.data() + first * each) continue;  // They are only lent.
    Device& device = uploaded.device(p);
    double* values = uploaded.values_to_renew(p);
    write_values(device, values, matrix.values.data() + first * each,
                 std::size_t(part.entries) * each);
    if (part.columns == part.rows) continue;
    const Buffer<Index> columns(device, std::span(matrix.column_of).subspan(first, part.entries));
    launch(device, part.rows,
           LocaliseRow{part.starts, uploaded.columns()->numbering(p), columns.data(), values, each},
           8);
  }
}

template <class T>
HostMatrix download(const Matrix<T>& matrix) {
  const HostRows<T> rows = std::move(move_rows(matrix, *matrix.rows()->gathered())[0]);
  HostMatrix whole;
  whole.rows = rows.size();
  whole.columns = static_cast<Index>(matrix.columns()->layout()->total());
  whole.block_size = matrix.block_rows();
  std::vector<std::pair<Index, GlobalIndex>> row;
  for (Index i = 0; i < rows.size(); ++i) {
    row.clear();
    for (Index k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
      row.emplace_back(rows.columns[k], k);
    }
    std::sort(row.begin(), row.end());
    for (const auto& [column, k] : row) {
      whole.column_of.push_back(column);
      const auto block = rows.values.begin() + k * matrix.block_values();
      whole.values.insert(whole.values.end(), block, block + matrix.block_values());
    }
    whole.row_starts.push_back(static_cast<GlobalIndex>(whole.column_of.size()));
  }
  return whole;
}

template <class T>
Matrix<T> redistribute(const Matrix<T>& matrix, const LayoutPtr& rows) {
  const std::vector<HostRows<T>> moved = move_rows(matrix, *rows);
  Exchange::Wanted wanted;
  for (const HostRows<T>& part : moved) wanted.push_back(part.columns);
  auto columns = std::make_shared<const Exchange>(rows, std::move(wanted));
  std::vector<MatrixPart<T>> parts;
  parts.reserve(rows->parts());
  for (int p = 0; p < rows->parts(); ++p) {
    parts.push_back(upload_rows(moved[p], *columns, p, matrix.block_values()));
  }
  return {rows, std::move(columns), std::move(parts), matrix.block_rows(), matrix.block_columns()};
}

template HostMatrix download(const Matrix<float>&);
template HostMatrix download(const Matrix<double>&);
template Matrix<float> redistribute(const Matrix<float>&, const LayoutPtr&);
template Matrix<double> redistribute(const Matrix<double>&, const LayoutPtr&);

}  // namespace yoke
