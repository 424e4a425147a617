#include "yoke/sparse/algebra/host_transpose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "yoke/core/error.hpp"

namespace yoke {
namespace {

/// Entries on their way to the other side of the diagonal, with their blocks transposed.
struct Images {
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> values;
  std::vector<double> imaginary;

  void add(const HostMatrix& matrix, GlobalIndex entry, Index own_row) {
    rows.push_back(matrix.column_of[entry]);
    columns.push_back(own_row);
    const int size = matrix.block_size;
    for (int k = 0; k < size * size; ++k) {
      values.push_back(matrix.values[entry * size * size + k % size * size + k / size]);
    }
    if (matrix.is_complex()) imaginary.push_back(matrix.imaginary[entry]);
  }
};

/// The images that fall in this rank's rows, from each rank in turn, so that their columns ascend.
std::vector<Images> exchange_images(const HostMatrix& matrix, const std::vector<double>& starts,
                                    Ranks& ranks) {
  std::vector<Images> images(ranks.size());
  for (Index row = 0; row < matrix.rows; ++row) {
    for (GlobalIndex k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
      const auto owner = std::ranges::upper_bound(starts, matrix.column_of[k]) - starts.begin() - 1;
      images[owner].add(matrix, k, static_cast<Index>(starts[ranks.rank()]) + row);
    }
  }
  std::vector<Letter> letters;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (rank == ranks.rank() || images[rank].rows.empty()) continue;
    const Images sent = std::exchange(images[rank], {});
    letters.push_back({ranks.rank(), rank});
    letters.back().put(sent.rows).put(sent.columns).put(sent.values).put(sent.imaginary);
  }
  for (Letter& letter : ranks.post(std::move(letters))) {
    images[letter.from] = {letter.take<Index>(), letter.take<Index>(), letter.take<double>(),
                           letter.take<double>()};
  }
  return images;
}

/// This rank's rows of the transpose.
HostMatrix sorted_images(const std::vector<Images>& images, const HostMatrix& matrix, Index first) {
  HostMatrix mirror{
      matrix.rows, matrix.columns,   std::vector<GlobalIndex>(matrix.row_starts.size()), {}, {},
      {},          matrix.block_size};
  for (const Images& some : images) {
    for (const Index row : some.rows) ++mirror.row_starts[row - first + 1];
  }
  std::partial_sum(mirror.row_starts.begin(), mirror.row_starts.end(), mirror.row_starts.begin());
  const int width = matrix.block_values();
  mirror.column_of.resize(mirror.entries());
  mirror.values.resize(mirror.entries() * width);
  std::vector<GlobalIndex> next = mirror.row_starts;
  for (const Images& some : images) {
    if (!some.imaginary.empty()) mirror.imaginary.resize(mirror.entries());
    for (std::size_t k = 0; k < some.rows.size(); ++k) {
      const GlobalIndex at = next[some.rows[k] - first]++;
      mirror.column_of[at] = some.columns[k];
      std::copy_n(&some.values[k * width], width, &mirror.values[at * width]);
      if (!some.imaginary.empty()) mirror.imaginary[at] = some.imaginary[k];
    }
  }
  return mirror;
}

}  // namespace

HostMatrix transposed(const HostMatrix& matrix, Ranks& ranks, bool conjugates) {
  if (matrix.needs_pages()) {
    throw InputError(
        fmt::format("a matrix to transpose can have at most {} rows", most_unpaged_columns));
  }
  std::vector<double> starts = ranks.gather(matrix.rows);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0.0);
  HostMatrix mirror = sorted_images(exchange_images(matrix, starts, ranks), matrix,
                                    static_cast<Index>(starts[ranks.rank()]));
  if (conjugates) {
    for (double& value : mirror.imaginary) value = -value;
  }
  return mirror;
}

}  // namespace yoke
