#include "yoke/sparse/blocks.hpp"

#include <algorithm>
#include <array>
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

  std::vector<MatrixPart<T>> parts;
  for (int p = 0; p < matrix.parts(); ++p) {
    Device& device = matrix.device(p);
    Buffer<Index> counts(device, nodes->rows(p) + 1);
    MergeRows<T> merge{matrix[p], size, matrix.columns()->numbering(p), padded->numbering(p),
                       counts.data()};
    launch(device, nodes->rows(p), merge);
    MatrixPart<T> part = allocate_rows<T>(device, std::move(counts), size * size);
    merge.column_of = part.column_of.data();
    launch(device, nodes->rows(p), merge);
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
  const auto columns = [&](Index i) {
    return std::span(matrix.column_of)
        .subspan(matrix.row_starts[i], matrix.row_starts[i + 1] - matrix.row_starts[i]);
  };
  // For each size, the rows that differ from the one above inside a block; and first, all rows
  // seen.
  std::array<double, largest_block + 1> broken{};
  constexpr Index samples = 4096;
  for (Index k = 1; k < std::min(matrix.rows, samples); ++k) {
    const Index i =
        matrix.rows <= samples ? k : 1 + static_cast<Index>(hash_of(k) % (matrix.rows - 1));
    const bool same =
        !columns(i).empty() && std::equal(columns(i).begin(), columns(i).end(),
                                          columns(i - 1).begin(), columns(i - 1).end());
    ++broken[0];
    for (int size = 2; size <= largest_block; ++size)
      broken[size] += !same && i % size != 0 ? 1 : 0;
  }
  rows.ranks().reduce(broken, largest_block + 1);
  // Rows that a boundary condition replaced break a few blocks.
  for (int size = largest_block; size > 1; --size) {
    if (rows.divides_into(size) && broken[size] < 0.05 * broken[0]) return size;
  }
  return 1;
}

template Matrix<float> to_blocks(const Matrix<float>&, int);
template Matrix<double> to_blocks(const Matrix<double>&, int);
template Matrix<float> to_scalars(const Matrix<float>&);
template Matrix<double> to_scalars(const Matrix<double>&);

}  // namespace yoke
