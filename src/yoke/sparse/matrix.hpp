#pragma once

#include <memory>
#include <vector>

#include "yoke/device/algorithms.hpp"
#include "yoke/parts/exchange.hpp"

namespace yoke {

inline constexpr int largest_block = 8;

/// One part's rows as kernels see them. Each entry is a block, stored by rows.
template <class T>
struct MatrixView {
  Index rows;
  Index columns;
  Index entries;
  int block_rows;
  int block_columns;
  const Index* starts;
  const Index* column_of;
  const T* values;

  [[nodiscard]] YOKE_KERNEL int block_values() const { return block_rows * block_columns; }
  [[nodiscard]] YOKE_KERNEL const T* block(Index entry) const {
    return values + GlobalIndex{entry} * block_values();
  }
  /// -1 if the row has no such column.
  [[nodiscard]] YOKE_KERNEL Index find(Index row, Index column) const {
    const Index k = lower_bound(column_of, starts[row], starts[row + 1], column);
    return k < starts[row + 1] && column_of[k] == column ? k : -1;
  }
};

/// One part's arrays, while a matrix is being built.
template <class T>
struct MatrixPart {
  Buffer<Index> starts;
  Buffer<Index> column_of;
  Buffer<T> values;
};

/// Where a matrix has entries. Columns are in the local numbering of `columns`, and ascend in each
/// row unless its maker says otherwise.
struct Pattern {
  LayoutPtr rows;
  ExchangePtr columns;
  std::vector<Buffer<Index>> starts;
  std::vector<Buffer<Index>> column_of;
  GlobalIndex entries = 0;  // Of all ranks.
};

/// Compressed rows of blocks, over parts. Copies share their arrays.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::shared_ptr<const Pattern> pattern, std::vector<Buffer<T>> values, int block_rows = 1,
         int block_columns = 1)
      : pattern_(std::move(pattern)),
        values_(std::make_shared<std::vector<Buffer<T>>>(std::move(values))),
        scalar_rows_(block_rows > 1 ? pattern_->rows->widened(block_rows) : pattern_->rows),
        block_rows_(block_rows),
        block_columns_(block_columns) {}
  /// Collective.
  Matrix(LayoutPtr rows, ExchangePtr columns, std::vector<MatrixPart<T>> parts, int block_rows = 1,
         int block_columns = 1) {
    auto pattern = std::make_shared<Pattern>(Pattern{std::move(rows), std::move(columns), {}, {}});
    std::vector<Buffer<T>> values;
    for (MatrixPart<T>& part : parts) {
      pattern->entries += static_cast<GlobalIndex>(part.column_of.size());
      pattern->starts.push_back(std::move(part.starts));
      pattern->column_of.push_back(std::move(part.column_of));
      values.push_back(std::move(part.values));
    }
    pattern->entries = static_cast<GlobalIndex>(pattern->rows->ranks().sum(pattern->entries));
    *this = Matrix(std::move(pattern), std::move(values), block_rows, block_columns);
  }

  [[nodiscard]] bool empty() const { return pattern_ == nullptr; }
  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }
  [[nodiscard]] const LayoutPtr& rows() const { return pattern_->rows; }
  /// Those of the vectors that it gives.
  [[nodiscard]] const LayoutPtr& scalar_rows() const { return scalar_rows_; }
  [[nodiscard]] const ExchangePtr& columns() const { return pattern_->columns; }
  [[nodiscard]] int parts() const { return rows()->parts(); }
  [[nodiscard]] Device& device(int part) const { return rows()->device(part); }
  [[nodiscard]] int block_rows() const { return block_rows_; }
  [[nodiscard]] int block_columns() const { return block_columns_; }
  [[nodiscard]] int block_values() const { return block_rows_ * block_columns_; }
  [[nodiscard]] GlobalIndex entries() const { return pattern_->entries; }
  [[nodiscard]] GlobalIndex scalar_entries() const { return entries() * block_values(); }

  MatrixView<T> operator[](int part) const {
    return {rows()->rows(part),
            columns()->seen(part),
            static_cast<Index>(pattern_->column_of[part].size()),
            block_rows_,
            block_columns_,
            pattern_->starts[part].data(),
            pattern_->column_of[part].data(),
            (*values_)[part].data()};
  }

  /// For new values of the user's matrix. No other matrix ever changes.
  [[nodiscard]] T* values_to_renew(int part) { return (*values_)[part].data(); }
  void exchange_values(int part, Buffer<T>& other) { std::swap((*values_)[part], other); }

  /// If this is the last copy, gives up its arrays, and may not be used again. Else returns none.
  [[nodiscard]] std::vector<MatrixPart<T>> release_arrays() {
    std::vector<MatrixPart<T>> arrays;
    if (pattern_.use_count() > 1 || values_.use_count() > 1) return arrays;
    auto& pattern = const_cast<Pattern&>(*pattern_);
    for (int p = 0; p < parts(); ++p) {
      arrays.push_back({std::move(pattern.starts[p]), std::move(pattern.column_of[p]),
                        std::move((*values_)[p])});
    }
    return arrays;
  }

  /// How many lanes should share a row, for each to get about `each` entries.
  [[nodiscard]] int lanes(int each) const {
    int count = 1;
    while (count < 32 && rows()->total() * count * each < entries()) count *= 2;
    return count;
  }
  /// The same for a kernel that sums over its lanes. Those sums cost more than the reads, so lanes
  /// get that many entries only if the matrix still fills a GPU, and else about four.
  [[nodiscard]] int lanes_for_sums(int each) const {
    constexpr GlobalIndex enough_threads = 1 << 19;
    int count = lanes(each);
    while (count < lanes(4) && rows()->total() * count < enough_threads) count *= 2;
    return count;
  }
  /// For a kernel that does little with each entry. More to a lane would not stay in the cache.
  [[nodiscard]] int lanes() const {
    return lanes_for_sums(block_values() > 1 ? 4 : sizeof(T) > sizeof(float) ? 8 : 15);
  }

  /// Room for `each` values an entry.
  template <class U>
  [[nodiscard]] std::vector<Buffer<U>> entry_buffers(int each = 1) const {
    std::vector<Buffer<U>> buffers;
    buffers.reserve(parts());
    for (int p = 0; p < parts(); ++p) {
      buffers.emplace_back(device(p), pattern_->column_of[p].size() * each);
    }
    return buffers;
  }

 private:
  std::shared_ptr<const Pattern> pattern_;
  std::shared_ptr<std::vector<Buffer<T>>> values_;
  LayoutPtr scalar_rows_;
  int block_rows_ = 1;
  int block_columns_ = 1;
};

/// Makes room for the entries of rows whose lengths stand in all but the last place of `counts`.
/// The arrays can later be lengthened by the share `spare`.
template <class T>
MatrixPart<T> allocate_rows(Device& device, Buffer<Index> counts, int block_values = 1,
                            double spare = 0) {
  const std::size_t entries = counts_to_starts(device, counts);
  const std::size_t room = entries + static_cast<std::size_t>(spare * entries);
  MatrixPart<T> part{std::move(counts), Buffer<Index>(device, room),
                     Buffer<T>(device, room * block_values)};
  part.column_of.shorten(entries);
  part.values.shorten(entries * block_values);
  return part;
}

}  // namespace yoke
