#pragma once

#include <algorithm>
#include <vector>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Rows on their way between parts, with global columns.
template <class T>
struct HostRows {
  std::vector<Index> starts{0};
  std::vector<GlobalIndex> columns;
  std::vector<T> values;

  [[nodiscard]] Index size() const { return static_cast<Index>(starts.size()) - 1; }

  void append(const HostRows& other, Index row, int block_values) {
    append(other, row, block_values, [](GlobalIndex) { return true; });
  }

  /// Appends those entries of a row of `other` whose column passes `keep`.
  template <class Keep>
  void append(const HostRows& other, Index row, int block_values, const Keep& keep) {
    for (Index k = other.starts[row]; k < other.starts[row + 1]; ++k) {
      if (!keep(other.columns[k])) continue;
      columns.push_back(other.columns[k]);
      const auto block = other.values.begin() + GlobalIndex{k} * block_values;
      values.insert(values.end(), block, block + block_values);
    }
    starts.push_back(static_cast<Index>(columns.size()));
  }

  void put_into(Letter& letter) const { letter.put(starts).put(columns).put(values); }

  /// Appends the rows that `put_into` put.
  void take_from(Letter& letter) {
    const std::vector<Index> more = letter.take<Index>();
    const Index before = starts.back();
    for (std::size_t i = 1; i < more.size(); ++i) starts.push_back(before + more[i]);
    const std::vector<GlobalIndex> more_columns = letter.take<GlobalIndex>();
    columns.insert(columns.end(), more_columns.begin(), more_columns.end());
    const std::vector<T> more_values = letter.take<T>();
    values.insert(values.end(), more_values.begin(), more_values.end());
  }
};

template <class T>
HostRows<T> download_rows(const MatrixView<T>& rows, const Exchange& columns, int part) {
  Device& device = columns.layout()->device(part);
  HostRows<T> host{
      read_values(device, rows.starts, rows.rows + 1),
      {},
      read_values(device, rows.values, std::size_t(rows.entries) * rows.block_values())};
  const LocalNumbering numbering = columns.host_numbering(part);
  for (const Index column : read_values(device, rows.column_of, rows.entries)) {
    host.columns.push_back(numbering.global(column));
  }
  return host;
}

template <class T>
MatrixPart<T> upload_rows(const HostRows<T>& rows, const Exchange& columns, int part,
                          int block_values) {
  const LocalNumbering numbering = columns.host_numbering(part);
  std::vector<Index> column_of;
  std::vector<T> values;
  std::vector<std::pair<Index, GlobalIndex>> row;
  for (Index i = 0; i < rows.size(); ++i) {
    row.clear();
    for (Index k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
      row.emplace_back(numbering.local(rows.columns[k]), k);
    }
    std::sort(row.begin(), row.end());
    for (const auto& [column, k] : row) {
      column_of.push_back(column);
      const auto block = rows.values.begin() + k * block_values;
      values.insert(values.end(), block, block + block_values);
    }
  }
  Device& device = columns.layout()->device(part);
  return {Buffer<Index>(device, rows.starts), Buffer<Index>(device, column_of),
          Buffer<T>(device, values)};
}

}  // namespace yoke
