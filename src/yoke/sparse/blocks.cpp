#include "yoke/sparse/blocks.hpp"

#include <algorithm>
#include <limits>

#include "yoke/core/error.hpp"
#include "yoke/parts/vector_kernels.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {
namespace {

Index checked_count(std::size_t values) {
  if (values > std::size_t{std::numeric_limits<Index>::max()}) {
    throw ResourceError("a part would exceed 2^31 entries: raise placement.parts");
  }
  return static_cast<Index>(values);
}

template <class Start>
int sampled_block_size(const SampleBlocks<Start>& kernel, Device& device, const Layout& rows) {
  auto broken = reduce_to_host(device, std::clamp(kernel.rows, 1, kernel.samples) - 1, kernel);
  rows.ranks().reduce(broken.value, largest_block + 1);
  // Rows that a boundary condition replaced break a few blocks.
  for (int size = largest_block; size > 1; --size) {
    if (rows.divides_into(size) && broken[size] < 0.05 * broken[0]) return size;
  }
  return 1;
}

}  // namespace

template <class T>
Matrix<T> to_blocks(const Matrix<T>& matrix, int size) {
  if (size == 1) return matrix;
  const LayoutPtr nodes = matrix.rows()->narrowed(size);
  Exchange::Wanted wanted(matrix.parts());
  for (int p = 0; p < matrix.parts(); ++p) {
    for (const GlobalIndex ghost : matrix.columns()->ghosts(p)) wanted[p].push_back(ghost / size);
  }
  auto columns = std::make_shared<const Exchange>(nodes, std::move(wanted));
  const ExchangePtr padded = columns->widened(size);

  const int lanes = matrix.lanes(4 * size);
  std::vector<MatrixPart<T>> parts;
  for (int p = 0; p < matrix.parts(); ++p) {
    Device& device = matrix.device(p);
    Buffer<Index> counts(device, nodes->rows(p) + 1);
    MergeRows<T> merge{matrix[p], size, matrix.columns()->numbering(p), padded->numbering(p),
                       counts.data()};
    launch(device, nodes->rows(p), merge, lanes);
    MatrixPart<T> part = allocate_rows<T>(device, std::move(counts), size * size);
    merge.column_of = part.column_of.data();
    launch(device, nodes->rows(p), merge, lanes);
    if (checked_count(part.values.size()) != matrix[p].entries) {
      launch(device, static_cast<Index>(part.values.size()), Fill<T>{part.values.data(), 0});
    }
    launch(device, matrix[p].rows, ScatterIntoBlocks<T>{merge, part.values.data()}, matrix.lanes());
    parts.push_back(std::move(part));
  }
  return {nodes, std::move(columns), std::move(parts), size, size};
}

template <class T>
Matrix<T> to_scalars(const Matrix<T>& matrix) {
  if (matrix.block_values() == 1) return matrix;
  const LayoutPtr rows = matrix.rows()->widened(matrix.block_rows());
  std::vector<MatrixPart<T>> parts;
  for (int p = 0; p < matrix.parts(); ++p) {
    Device& device = matrix.device(p);
    const Index entries = checked_count(std::size_t(matrix[p].entries) * matrix.block_values());
    MatrixPart<T> part{Buffer<Index>(device, rows->rows(p) + 1), Buffer<Index>(device, entries),
                       Buffer<T>(device, entries)};
    launch(device, 1, Fill<Index>{part.starts.data(), 0});
    launch(device, rows->rows(p),
           SplitBlocks<T>{matrix[p], part.starts.data(), part.column_of.data(), part.values.data()},
           matrix.lanes(1));
    parts.push_back(std::move(part));
  }
  return {rows, matrix.columns()->widened(matrix.block_columns()), std::move(parts)};
}

int sample_block_size(const HostMatrix& matrix, const Layout& rows) {
  return sampled_block_size<GlobalIndex>(
      {matrix.rows, matrix.row_starts.data(), matrix.column_of.data()}, *make_cpu_device(1), rows);
}

int sample_block_size(const Matrix<double>& matrix) {
  const MatrixView<double> a = matrix[0];
  return sampled_block_size<Index>({a.rows, a.starts, a.column_of}, matrix.device(0),
                                   *matrix.rows());
}

template Matrix<float> to_blocks(const Matrix<float>&, int);
template Matrix<double> to_blocks(const Matrix<double>&, int);
template Matrix<float> to_scalars(const Matrix<float>&);
template Matrix<double> to_scalars(const Matrix<double>&);

}  // namespace yoke
