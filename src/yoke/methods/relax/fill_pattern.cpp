#include "yoke/methods/relax/fill_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"

namespace yoke {
namespace {

/// The symbolic elimination of one part. Rows and columns are numbered by their turn in it.
class Elimination {
 public:
  Elimination(Index rows, int fill) : fill_(fill), depth_of_(rows, absent), level_of_(rows) {}

  [[nodiscard]] std::size_t blocks() const { return entries_.size(); }
  [[nodiscard]] Index level_of(Index row) const { return level_of_[row]; }

  /// Adds a column to the next row.
  void add(Index column, int depth = 0) {
    if (column == row_) return;
    if (depth_of_[column] == absent) {
      columns_.push_back(column);
      if (column < row_ && fill_ > 0) waiting_.push(column);
    }
    depth_of_[column] = std::min(depth_of_[column], depth);
  }

  void finish_row() {
    while (!waiting_.empty()) {
      const Index pivot = waiting_.top();
      waiting_.pop();
      for (std::size_t k = middles_[pivot]; k < starts_[pivot + 1]; ++k) {
        const GlobalIndex depth = GlobalIndex{1} + depth_of_[pivot] + entries_[k].depth;
        if (depth <= fill_) add(entries_[k].column, static_cast<int>(depth));
      }
    }
    const auto later =
        std::partition(columns_.begin(), columns_.end(), [&](Index j) { return j < row_; });
    middles_.push_back(entries_.size() + (later - columns_.begin()));
    for (const Index j : columns_) {
      entries_.push_back({j, std::exchange(depth_of_[j], absent)});
      // Entries on either side part two rows, so that the levels also serve in reverse.
      const auto [first, second] = std::minmax(j, row_);
      level_of_[second] = std::max(level_of_[second], level_of_[first] + 1);
    }
    starts_.push_back(entries_.size());
    columns_.clear();
    ++row_;
  }

  template <class Visit>
  void for_each_column(Index row, const Visit& visit) const {
    for (std::size_t k = starts_[row]; k < starts_[row + 1]; ++k) visit(entries_[k].column);
  }

 private:
  static constexpr int absent = std::numeric_limits<int>::max();
  struct Entry {
    Index column;
    int depth;
  };

  int fill_;
  Index row_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::size_t> middles_;
  std::vector<int> depth_of_;
  std::vector<Index> level_of_;
  std::vector<Index> columns_;
  std::priority_queue<Index, std::vector<Index>, std::greater<>> waiting_;
};

/// Returns false if the factors would not fit. `keys` may be null.
bool fill_part(const Matrix<double>& a, int p, const Index* keys, int fill, FillPattern& filled) {
  Device& device = a.device(p);
  const Index rows = a[p].rows;
  std::vector<Index> row_at(rows);
  std::iota(row_at.begin(), row_at.end(), 0);
  if (keys != nullptr) std::ranges::stable_sort(row_at, {}, [&](Index i) { return keys[i]; });
  std::vector<Index> turn_of(rows);
  for (Index turn = 0; turn < rows; ++turn) turn_of[row_at[turn]] = turn;

  // The factors, a copy while they are made, and their indices here and there.
  const std::size_t bytes_each = 2 * sizeof(double) * a.block_values() + 32;
  const std::size_t room = std::min(device.available_bytes(), host_memory_bytes()) / bytes_each;
  const std::size_t most = std::min<std::size_t>(room + a[p].entries, 1U << 30);
  std::vector<Index> starts = a.pattern()->starts[p].to_host();
  std::vector<Index> column_of = a.pattern()->column_of[p].to_host();
  Elimination elimination(rows, fill);
  for (const Index i : row_at) {
    for (Index k = starts[i]; k < starts[i + 1] && column_of[k] < rows; ++k) {
      elimination.add(turn_of[column_of[k]]);
    }
    elimination.finish_row();
    if (elimination.blocks() > most) return false;
  }

  column_of.clear();
  std::vector<Index> level_of(rows);
  for (Index i = 0; i < rows; ++i) {
    elimination.for_each_column(turn_of[i], [&](Index turn) { column_of.push_back(row_at[turn]); });
    starts[i + 1] = static_cast<Index>(column_of.size());
    level_of[i] = elimination.level_of(turn_of[i]);
    filled.levels = std::max(filled.levels, level_of[i] + 1);
  }
  filled.pattern.starts.emplace_back(device, starts);
  filled.pattern.column_of.emplace_back(device, column_of);
  write_values(device, filled.level_of[p], level_of.data(), rows);
  return true;
}

}  // namespace

FillPattern fill_pattern(const Matrix<double>& a, const std::vector<Index>& keys, int fill) {
  const Layout& rows = *a.rows();
  FillPattern filled{{a.rows(), a.columns(), {}, {}}, Vector<Index>(a.rows())};
  bool fits = true;
  for (int p = 0; p < a.parts() && fits; ++p) {
    const Index* own_keys = keys.empty() ? nullptr : keys.data() + (rows.first(p) - rows.first(0));
    fits = fill_part(a, p, own_keys, fill, filled);
  }
  if (rows.ranks().any(!fits)) {
    throw MethodError(fmt::format("the factors with fill = {} do not fit in memory", fill));
  }
  return filled;
}

}  // namespace yoke
