#include "yoke/sparse/overlap.hpp"

#include "yoke/sparse/host_rows.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {
namespace {

template <class T>
HostRows<T> export_rows(const Matrix<T>& matrix, int part, const Index* rows, Index count) {
  Device& device = matrix.device(part);
  Buffer<Index> lengths(device, count + 1);
  launch(device, count, MeasureRows{matrix[part].starts, rows, lengths.data()});
  const auto chosen = allocate_rows<T>(device, std::move(lengths), matrix.block_values());
  launch(device, count,
         CopyRows<T>{matrix[part], rows, chosen.starts.data(), chosen.column_of.data(),
                     chosen.values.data()});
  const MatrixView<T> view{count,
                           matrix[part].columns,
                           static_cast<Index>(chosen.column_of.size()),
                           matrix.block_rows(),
                           matrix.block_columns(),
                           chosen.starts.data(),
                           chosen.column_of.data(),
                           chosen.values.data()};
  return download_rows(view, *matrix.columns(), part);
}

template <class T>
MatrixPart<T> append_to_part(const Matrix<T>& matrix, int part, const HostRows<T>& foreign,
                             const Exchange& columns) {
  Device& device = matrix.device(part);
  const MatrixView<T> own = matrix[part];
  const MatrixPart<T> tail = upload_rows(foreign, columns, part, own.block_values());
  const std::size_t own_values = std::size_t(own.entries) * own.block_values();
  MatrixPart<T> whole{Buffer<Index>(device, own.rows + foreign.size() + 1),
                      Buffer<Index>(device, own.entries + tail.column_of.size()),
                      Buffer<T>(device, own_values + tail.values.size())};

  std::vector<Index> tail_starts = foreign.starts;
  for (Index& start : tail_starts) start += own.entries;
  copy_values(device, whole.starts.data(), own.starts, own.rows);
  write_values(device, whole.starts.data() + own.rows, tail_starts.data(), tail_starts.size());
  launch(device, own.entries,
         Renumber{own.column_of, matrix.columns()->numbering(part), columns.numbering(part),
                  whole.column_of.data()});
  copy_values(device, whole.column_of.data() + own.entries, tail.column_of.data(),
              tail.column_of.size());
  copy_values(device, whole.values.data(), own.values, own_values);
  copy_values(device, whole.values.data() + own_values, tail.values.data(), tail.values.size());
  return whole;
}

template <class T>
Matrix<T> append_rows(const Matrix<T>& matrix, const std::vector<HostRows<T>>& foreign) {
  Exchange::Wanted wanted;
  std::vector<Index> rows;
  for (int p = 0; p < matrix.parts(); ++p) {
    wanted.push_back(matrix.columns()->ghosts(p));
    wanted[p].insert(wanted[p].end(), foreign[p].columns.begin(), foreign[p].columns.end());
    rows.push_back(matrix.rows()->rows(p) + foreign[p].size());
  }
  auto columns = std::make_shared<const Exchange>(matrix.columns()->layout(), std::move(wanted));
  std::vector<MatrixPart<T>> parts;
  parts.reserve(matrix.parts());
  for (int p = 0; p < matrix.parts(); ++p) {
    parts.push_back(append_to_part(matrix, p, foreign[p], *columns));
  }
  return {matrix.rows()->with_rows(rows), std::move(columns), std::move(parts), matrix.block_rows(),
          matrix.block_columns()};
}

/// The rows of a part that have a ghost column.
template <class T>
std::vector<Index> boundary_rows(const Matrix<T>& matrix, int part) {
  Device& device = matrix.device(part);
  const MatrixView<T> view = matrix[part];
  const Buffer<Index> interior(device, view.rows);
  launch(device, view.rows,
         MarkInterior{view.starts, view.column_of, matrix.columns()->layout()->rows(part),
                      interior.data()});
  const Groups groups = group_by_key(device, interior.data(), view.rows, 2);
  return read_values(device, groups.order.data(), groups.starts.to_host()[1]);
}

}  // namespace

template <class T>
Matrix<T> with_ghost_rows(const Matrix<T>& matrix, const Exchange& wanted) {
  if (wanted.links().empty()) return matrix;
  std::vector<HostRows<T>> foreign(matrix.parts());
  for (const Exchange::Link& link : wanted.links()) {
    const HostRows<T> sent =
        export_rows(matrix, link.from, link.rows.data(), static_cast<Index>(link.rows.size()));
    for (Index i = 0; i < sent.size(); ++i) {
      foreign[link.to].append(sent, i, matrix.block_values(), [](GlobalIndex) { return true; });
    }
  }
  return append_rows(matrix, foreign);
}

template <class T>
Overlap<T> with_whole_columns(const Matrix<T>& matrix) {
  const Layout& owners = *matrix.columns()->layout();
  Exchange::Wanted wanted(matrix.parts());
  if (matrix.columns()->links().empty()) {
    return {matrix, std::make_shared<Exchange>(matrix.rows(), std::move(wanted))};
  }
  std::vector<HostRows<T>> foreign(matrix.parts());
  for (int from = 0; from < matrix.parts(); ++from) {
    const std::vector<Index> rows = boundary_rows(matrix, from);
    const HostRows<T> sent = export_rows(
        matrix, from, Buffer<Index>(matrix.device(from), rows).data(), Index(rows.size()));
    for (Index i = 0; i < sent.size(); ++i) {
      const GlobalIndex row = matrix.rows()->first(from) + rows[i];
      for (Index k = sent.starts[i]; k < sent.starts[i + 1]; ++k) {
        const int to = owners.owner(sent.columns[k]);
        if (to == from || (!wanted[to].empty() && wanted[to].back() == row)) continue;
        wanted[to].push_back(row);
        foreign[to].append(sent, i, matrix.block_values(),
                           [&](GlobalIndex column) { return owners.owns(to, column); });
      }
    }
  }
  return {append_rows(matrix, foreign), std::make_shared<Exchange>(matrix.rows(), std::move(wanted))};
}

template Matrix<float> with_ghost_rows(const Matrix<float>&, const Exchange&);
template Matrix<double> with_ghost_rows(const Matrix<double>&, const Exchange&);
template Overlap<float> with_whole_columns(const Matrix<float>&);
template Overlap<double> with_whole_columns(const Matrix<double>&);

}  // namespace yoke
