#include "yoke/sparse/ordering/permutation.hpp"

#include "yoke/parts/exchange_kernels.hpp"
#include "yoke/parts/vector_kernels.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/sparse/ordering/permutation_kernels.hpp"

namespace yoke {
namespace {

Scatter sampled_scatter(const Matrix<double>& matrix, RowOrder order, const Index* place_of) {
  const MatrixView<double> a = matrix[0];
  const PartGraph graph{a.rows / order.node_rows, order.node_rows, a.starts, a.column_of};
  if (graph.nodes < 2) return {};
  const auto counts = reduce_to_host(matrix.device(0), SampleScatter::samples,
                                     SampleScatter{graph, order.nodes, place_of}, 32);
  return {counts[1] / std::max(1.0, counts[0]), counts[2] / std::max(1.0, counts[0])};
}

template <class T>
void move_to(Device& device, Device& holder, Buffer<T>& values) {
  if (&device == &holder) return;
  Buffer<T> moved(device, values.size());
  device.copy_from(holder, moved.data(), values.data(), values.size() * sizeof(T));
  values = std::move(moved);
}

}  // namespace

Scatter scatter_of(const Matrix<double>& matrix, int node_rows) {
  return sampled_scatter(matrix, {nullptr, node_rows}, nullptr);
}

Permutation::Permutation(Matrix<double> given, RowOrder order)
    : given_(std::move(given)),
      order_(order),
      place_of_(given_.device(0), given_[0].rows),
      starts_(given_.device(0), given_[0].rows + 1) {
  Device& device = given_.device(0);
  const Index rows = given_[0].rows;
  launch(device, rows, InvertOrder{order_, place_of_.data()});
  const MeasureOrderedRows measure{given_[0].starts, order_, starts_.data()};
  longest_row_ = static_cast<Index>(reduce_to_host(device, rows, measure)[0]);
  counts_to_starts(device, starts_);
}

Scatter Permutation::scatter() const { return sampled_scatter(given_, order_, place_of_.data()); }

std::vector<Index> Permutation::starts_at(const std::vector<Index>& rows) const {
  const Buffer<Index> places(given_.device(0), rows);
  launch(given_.device(0), static_cast<Index>(rows.size()), LookUp{starts_.data(), places.data()});
  return places.to_host();
}

RowStarts Permutation::starts() const {
  const Index rows = given_[0].rows;
  const Index step = rows / 1000 + 1;
  std::vector<Index> marks;
  for (GlobalIndex row = 0; row < rows; row += step) marks.push_back(static_cast<Index>(row));
  marks.push_back(rows);
  return [step, marks, starts = starts_at(marks)](Index row) {
    const std::size_t k = std::min<std::size_t>(row / step, marks.size() - 2);
    return std::lerp(starts[k], starts[k + 1], (1.0 * row - marks[k]) / (marks[k + 1] - marks[k]));
  };
}

Matrix<double> Permutation::finish(const LayoutPtr& rows) && {
  Device& holder = given_.device(0);
  const int block = given_.block_rows();
  const std::vector<Index> firsts(rows->starts().begin(), rows->starts().end());
  const std::vector<Index> first_entries = starts_at(firsts);
  std::vector<MatrixPart<double>> parts(rows->parts());
  // What goes to other devices goes first, and leaves its room to what stays.
  for (int p = rows->parts() - 1; p >= 0; --p) {
    const std::size_t entries = first_entries[p + 1] - first_entries[p];
    MatrixPart<double>& part = parts[p];
    part = {Buffer<Index>(holder, rows->rows(p) + 1), Buffer<Index>(holder, entries),
            Buffer<double>(holder, entries * block * block)};
    const Buffer<Index> unsorted(holder, entries);
    launch(holder, 1, Fill<Index>{part.starts.data(), 0});
    launch(
        holder, rows->rows(p),
        PermuteRows{given_[0], order_, place_of_.data(), starts_.data(), firsts[p], unsorted.data(),
                    part.starts.data(), part.column_of.data(), part.values.data()},
        given_.lanes(2));
    move_to(rows->device(p), holder, part.starts);
    move_to(rows->device(p), holder, part.column_of);
    move_to(rows->device(p), holder, part.values);
  }
  given_ = {};
  return with_local_columns(rows, std::move(parts), block);
}

}  // namespace yoke
