#include "yoke/sparse/algebra/triangle.hpp"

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

  void add(const HostMatrix& half, GlobalIndex entry, Index own_row) {
    rows.push_back(half.column_of[entry]);
    columns.push_back(own_row);
    const int size = half.block_size;
    for (int k = 0; k < size * size; ++k) {
      values.push_back(half.values[entry * size * size + k % size * size + k / size]);
    }
    if (half.is_complex()) imaginary.push_back(half.imaginary[entry]);
  }
};

/// The images that fall in this rank's rows, from each rank in turn, so that their columns ascend.
std::vector<Images> exchange_images(const HostMatrix& half, const std::vector<double>& starts,
                                    Ranks& ranks) {
  std::vector<Images> images(ranks.size());
  for (Index row = 0; row < half.rows; ++row) {
    for (GlobalIndex k = half.row_starts[row]; k < half.row_starts[row + 1]; ++k) {
      const auto owner = std::ranges::upper_bound(starts, half.column_of[k]) - starts.begin() - 1;
      images[owner].add(half, k, static_cast<Index>(starts[ranks.rank()]) + row);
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
HostMatrix sorted_images(const std::vector<Images>& images, const HostMatrix& half, Index first) {
  HostMatrix mirror{
      half.rows, half.columns,   std::vector<GlobalIndex>(half.row_starts.size()), {}, {},
      {},        half.block_size};
  for (const Images& some : images) {
    for (const Index row : some.rows) ++mirror.row_starts[row - first + 1];
  }
  std::partial_sum(mirror.row_starts.begin(), mirror.row_starts.end(), mirror.row_starts.begin());
  const int width = half.block_values();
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

struct Value {
  double real = 0;
  double imaginary = 0;
  bool operator==(const Value&) const = default;
};

/// Walks along one row.
class RowCursor {
 public:
  RowCursor(const HostMatrix& matrix, Index row)
      : matrix_(matrix), at_(matrix.row_starts[row]), end_(matrix.row_starts[row + 1]) {}

  /// At the end, one past the last column.
  [[nodiscard]] Index column() const {
    return at_ < end_ ? matrix_.column_of[at_] : matrix_.columns;
  }
  /// Zero unless the cursor is at `wanted`.
  [[nodiscard]] Value value(Index wanted, int inside) const {
    if (column() != wanted) return {};
    return {matrix_.values[at_ * matrix_.block_values() + inside],
            matrix_.is_complex() ? matrix_.imaginary[at_] : 0};
  }
  void pass(Index wanted) { at_ += column() == wanted ? 1 : 0; }

 private:
  const HostMatrix& matrix_;
  GlobalIndex at_;
  GlobalIndex end_;
};

HostMatrix united(const HostMatrix& half, const HostMatrix& mirror, Index first, int base,
                  std::string_view place) {
  HostMatrix whole{half.rows, half.columns, {0}, {}, {}, {}, half.block_size};
  whole.column_of.reserve(half.entries() + mirror.entries());
  whole.values.reserve(half.values.size() + mirror.values.size());
  const int size = half.block_size;
  for (Index row = 0; row < half.rows; ++row) {
    RowCursor own(half, row);
    RowCursor image(mirror, row);
    for (Index column = 0; (column = std::min(own.column(), image.column())) < half.columns;) {
      whole.column_of.push_back(column);
      for (int k = 0; k < size * size; ++k) {
        const Value one = own.value(column, k);
        const Value other = image.value(column, k);
        if (one != other && one != Value{} && other != Value{}) {
          throw InputError(fmt::format(
              "{3}the matrix is said to be one triangle of a symmetric one, but it has both "
              "({0}, {1}) and ({1}, {0}), counting from {2}, and they differ",
              (first + row) * size + k / size + base, column * size + k % size + base, base,
              place));
        }
        const Value value = one != Value{} ? one : other;
        whole.values.push_back(value.real);
        if (half.is_complex() || mirror.is_complex()) whole.imaginary.push_back(value.imaginary);
      }
      own.pass(column);
      image.pass(column);
    }
    whole.row_starts.push_back(std::ssize(whole.column_of));
  }
  return whole;
}

}  // namespace

HostMatrix whole_of_triangle(const HostMatrix& half, Ranks& ranks, int base,
                             std::string_view place) {
  if (half.needs_pages()) {
    throw InputError(fmt::format("{}one triangle of a matrix can have at most {} rows; give both",
                                 place, most_unpaged_columns));
  }
  std::vector<double> starts = ranks.gather(half.rows);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0.0);
  const auto first = static_cast<Index>(starts[ranks.rank()]);
  const HostMatrix mirror = sorted_images(exchange_images(half, starts, ranks), half, first);
  return united(half, mirror, first, base, place);
}

}  // namespace yoke
