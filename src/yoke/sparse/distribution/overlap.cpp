#include "yoke/sparse/distribution/overlap.hpp"

#include <map>

#include "yoke/sparse/distribution/host_rows.hpp"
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

/// Adds a letter for each piece in whose columns the part has entries: the rows, and those entries.
template <class T>
void write_to_column_owners(const Matrix<T>& matrix, int part, std::vector<Letter>& letters) {
  const Layout& owners = *matrix.columns()->layout();
  const std::vector<Index> rows = boundary_rows(matrix, part);
  const HostRows<T> boundary =
      export_rows(matrix, part, Buffer<Index>(matrix.device(part), rows).data(),
                  static_cast<Index>(rows.size()));
  std::map<int, std::pair<std::vector<GlobalIndex>, HostRows<T>>> shares;
  for (Index i = 0; i < boundary.size(); ++i) {
    const GlobalIndex row = matrix.rows()->first(part) + rows[i];
    for (Index k = boundary.starts[i]; k < boundary.starts[i + 1]; ++k) {
      if (owners.owns(part, boundary.columns[k])) continue;
      const int owner = owners.owner(boundary.columns[k]);
      auto& [numbers, entries] = shares[owner];
      if (!numbers.empty() && numbers.back() == row) continue;
      numbers.push_back(row);
      entries.append(boundary, i, matrix.block_values(), [&](GlobalIndex column) {
        return column >= owners.start(owner) && column < owners.start(owner + 1);
      });
    }
  }
  for (const auto& [owner, share] : shares) {
    letters.push_back({matrix.rows()->piece(part), owner});
    share.second.put_into(letters.back().put(share.first));
  }
}

}  // namespace

template <class T>
Matrix<T> with_ghost_rows(const Matrix<T>& matrix, const Exchange& wanted) {
  if (!wanted.has_ghosts()) return matrix;
  const Layout& layout = *matrix.rows();
  std::vector<Letter> letters;
  for (const Exchange::Send& send : wanted.sends()) {
    letters.push_back({layout.piece(send.part), send.piece});
    export_rows(matrix, send.part, send.rows.data(), static_cast<Index>(send.rows.size()))
        .put_into(letters.back());
  }
  std::vector<HostRows<T>> foreign(matrix.parts());
  for (Letter& letter : layout.post(std::move(letters))) {
    foreign[layout.part_of(letter.to)].take_from(letter);
  }
  return append_rows(matrix, foreign);
}

template <class T>
Overlap<T> with_whole_columns(const Matrix<T>& matrix) {
  Exchange::Wanted wanted(matrix.parts());
  if (!matrix.columns()->has_ghosts()) {
    return {matrix, std::make_shared<Exchange>(matrix.rows(), std::move(wanted))};
  }
  std::vector<Letter> letters;
  for (int p = 0; p < matrix.parts(); ++p) write_to_column_owners(matrix, p, letters);
  const Layout& owners = *matrix.columns()->layout();
  std::vector<HostRows<T>> foreign(matrix.parts());
  for (Letter& letter : owners.post(std::move(letters))) {
    const int p = owners.part_of(letter.to);
    const std::vector<GlobalIndex> rows = letter.take<GlobalIndex>();
    wanted[p].insert(wanted[p].end(), rows.begin(), rows.end());
    foreign[p].take_from(letter);
  }
  Matrix<T> whole = append_rows(matrix, foreign);
  return {std::move(whole), std::make_shared<Exchange>(matrix.rows(), std::move(wanted))};
}

template Matrix<float> with_ghost_rows(const Matrix<float>&, const Exchange&);
template Matrix<double> with_ghost_rows(const Matrix<double>&, const Exchange&);
template Overlap<float> with_whole_columns(const Matrix<float>&);
template Overlap<double> with_whole_columns(const Matrix<double>&);

}  // namespace yoke
