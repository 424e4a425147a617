#include "yoke/sparse/algebra/transpose.hpp"

#include "yoke/parts/exchange_kernels.hpp"
#include "yoke/sparse/algebra/transpose_kernels.hpp"

// Each part sorts its entries by column. Those in its ghost columns come last, in the order of
// their owners, and are sent to them as they stand.
namespace yoke {
namespace {

struct SortedPart {
  Groups by_column;
  Buffer<Index> row_of;
  Index own_entries = 0;

  template <class T>
  [[nodiscard]] EntriesByColumn<T> of(MatrixView<T> matrix) const {
    return {matrix, row_of.data(), by_column.order.data()};
  }
};

/// For each part, entries of the transpose with global rows and columns.
template <class T>
struct ForeignEntries {
  explicit ForeignEntries(int parts) : row_of(parts), column_of(parts), values(parts) {}
  std::vector<Buffer<GlobalIndex>> row_of;
  std::vector<Buffer<GlobalIndex>> column_of;
  std::vector<Buffer<T>> values;
};

template <class T>
SortedPart sort_by_column(const Matrix<T>& matrix, int p) {
  Device& device = matrix.device(p);
  const MatrixView<T> from = matrix[p];
  SortedPart sorted{group_by_key(device, from.column_of, from.entries, from.columns),
                    Buffer<Index>(device, from.entries), from.entries};
  launch(device, from.rows, RowOfEntries{from.starts, sorted.row_of.data()}, matrix.lanes(2));
  return sorted;
}

/// Returns the entries that each part gets, and takes those that it sends off its `own_entries`.
template <class T>
ForeignEntries<T> send_ghost_columns(const Matrix<T>& matrix, std::vector<SortedPart>& sorted) {
  const Exchange& columns = *matrix.columns();
  ForeignEntries<T> entries(matrix.parts());
  if (!columns.has_ghosts()) return entries;
  std::vector<const Index*> ghost_starts;
  ghost_starts.reserve(sorted.size());
  for (int p = 0; p < matrix.parts(); ++p)
    ghost_starts.push_back(sorted[p].by_column.starts.data() + columns.layout()->rows(p));
  const Route route = columns.route().reversed().of_entries(ghost_starts);
  for (const int p : matrix.rows()->launch_order()) {
    Device& device = matrix.device(p);
    const Index count = route.leaving(p);
    sorted[p].own_entries -= count;
    entries.row_of[p] = Buffer<GlobalIndex>(device, count);
    entries.column_of[p] = Buffer<GlobalIndex>(device, count);
    entries.values[p] = Buffer<T>(device, std::size_t(count) * matrix.block_values());
    launch(
        device, count,
        ExportTransposed<T>{sorted[p].of(matrix[p]), sorted[p].own_entries, matrix.rows()->first(p),
                            columns.numbering(p), entries.row_of[p].data(),
                            entries.column_of[p].data(), entries.values[p].data()});
  }
  entries.row_of = route.deliver(entries.row_of);
  entries.column_of = route.deliver(entries.column_of);
  entries.values = route.deliver(entries.values, matrix.block_values());
  return entries;
}

template <class T>
MatrixPart<T> merge(const Matrix<T>& matrix, int p, SortedPart own,
                    const ForeignEntries<T>& foreign, LocalNumbering columns) {
  Device& device = matrix.device(p);
  const Layout& rows = *matrix.columns()->layout();
  const auto count = static_cast<Index>(foreign.row_of[p].size());
  const std::size_t entries = std::size_t(own.own_entries) + count;
  MatrixPart<T> part{std::move(own.by_column.starts), Buffer<Index>(device, entries),
                     Buffer<T>(device, entries * matrix.block_values())};
  Groups by_row;
  if (count > 0) {
    const Buffer<Index> row_of(device, count);
    launch(device, count, LocaliseOwnRows{foreign.row_of[p].data(), rows.first(p), row_of.data()});
    by_row = group_by_key(device, row_of.data(), count, rows.rows(p));
    launch(device, count,
           ImportTransposed<T>{by_row.order.data(), row_of.data(), foreign.column_of[p].data(),
                               foreign.values[p].data(), matrix.block_values(), columns,
                               part.starts.data(), part.column_of.data(), part.values.data()});
    launch(device, rows.rows(p) + 1, AddStarts{by_row.starts.data(), part.starts.data()});
  }
  launch(device, own.own_entries,
         GatherTransposed<T>{own.of(matrix[p]), by_row.starts.data(), part.column_of.data(),
                             part.values.data()});
  return part;
}

}  // namespace

template <class T>
Matrix<T> transpose(const Matrix<T>& matrix) {
  const Layout& parts = *matrix.rows();
  std::vector<SortedPart> sorted =
      one_for_each_part(parts, [&](int p) { return sort_by_column(matrix, p); });
  const ForeignEntries<T> foreign = send_ghost_columns(matrix, sorted);
  const auto columns = std::make_shared<const Exchange>(matrix.rows(), foreign.column_of);
  const auto merged = [&](int p) {
    return merge(matrix, p, std::move(sorted[p]), foreign, columns->numbering(p));
  };
  return {matrix.columns()->layout(), columns, one_for_each_part(parts, merged),
          matrix.block_columns(), matrix.block_rows()};
}

template Matrix<float> transpose(const Matrix<float>&);
template Matrix<double> transpose(const Matrix<double>&);

}  // namespace yoke
