#include "yoke/sparse/algebra/transpose.hpp"

#include "yoke/sparse/distribution/overlap.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {

template <class T>
Matrix<T> transpose(const Matrix<T>& matrix) {
  const LayoutPtr& rows = matrix.columns()->layout();
  const Overlap<T> whole = with_whole_columns(matrix);
  std::vector<MatrixPart<T>> parts;
  for (int p = 0; p < matrix.parts(); ++p) {
    Device& device = matrix.device(p);
    const MatrixView<T> from = whole.matrix[p];
    Groups groups = group_by_key(device, from.column_of, from.entries, from.columns);
    // Entries in ghost columns sort last, and are another part's to transpose.
    const Index entries = from.columns == rows->rows(p)
                              ? from.entries
                              : read_value(device, groups.starts.data() + rows->rows(p));
    const Buffer<Index> row_of(device, from.entries);
    launch(device, from.rows, RowOfEntries{from.starts, row_of.data()}, matrix.lanes(2));
    MatrixPart<T> part{std::move(groups.starts), Buffer<Index>(device, entries),
                       Buffer<T>(device, std::size_t(entries) * from.block_values())};
    launch(device, entries,
           GatherTransposed<T>{from, row_of.data(), groups.order.data(), part.column_of.data(),
                               part.values.data()});
    parts.push_back(std::move(part));
  }
  return {rows, whole.rows, std::move(parts), matrix.block_columns(), matrix.block_rows()};
}

template Matrix<float> transpose(const Matrix<float>&);
template Matrix<double> transpose(const Matrix<double>&);

}  // namespace yoke
