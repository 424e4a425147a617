#include "yoke/io/triplets.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "yoke/io/parallel_for.hpp"
#include "yoke/io/sorted_rows.hpp"

namespace yoke::io {
namespace {

struct RowRange {
  GlobalIndex begin = 0;
  GlobalIndex end = 0;
};

/// Visits all entries in parallel. A row belongs to one thread, which meets its entries in order.
class RowOwners {
 public:
  RowOwners(Index rows, const std::deque<Triplets>& batches)
      : rows_(rows), batches_(batches), reach_(batches.size()) {
    parallel_for(std::ssize(batches), [&](std::int64_t b) {
      if (batches[b].rows.empty()) return;
      const auto [lowest, highest] = std::ranges::minmax(batches[b].rows);
      reach_[b] = {lowest, highest + 1};
    });
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    const int tasks = tasks_for(rows_, 1 << 12);
    parallel_for(tasks, [&](std::int64_t task) {
      const RowRange own{rows_ * task / tasks, rows_ * (task + 1) / tasks};
      for (std::size_t b = 0; b < batches_.size(); ++b) {
        if (reach_[b].end <= own.begin || reach_[b].begin >= own.end) continue;
        const Triplets& batch = batches_[b];
        for (std::size_t k = 0; k < batch.size(); ++k) {
          if (batch.rows[k] >= own.begin && batch.rows[k] < own.end) visit(batch, k);
        }
      }
    });
  }

 private:
  GlobalIndex rows_;
  const std::deque<Triplets>& batches_;
  std::vector<RowRange> reach_;  // Most files are nearly sorted, so a thread skips most batches.
};

}  // namespace

HostMatrix gather_rows(Shape shape, const std::deque<Triplets>& batches, GlobalIndex first_row) {
  const RowOwners owners(shape.rows, batches);
  HostMatrix matrix;
  matrix.rows = shape.rows;
  matrix.columns = shape.columns;

  // `next[row]` is first the row's count, then its start, and after the filling its end.
  matrix.row_starts.resize(GlobalIndex{shape.rows} + 1);
  const std::span next = std::span(matrix.row_starts).subspan(1);
  owners.for_each_entry([&](const Triplets& batch, std::size_t k) { ++next[batch.rows[k]]; });
  GlobalIndex entries = 0;
  for (GlobalIndex& count : next) entries += std::exchange(count, entries);

  const auto is_complex = [](const Triplets& batch) { return !batch.numbers.imaginary.empty(); };
  matrix.column_of.resize(entries);
  matrix.values.resize(entries);
  if (std::ranges::any_of(batches, is_complex)) matrix.imaginary.resize(entries);
  owners.for_each_entry([&](const Triplets& batch, std::size_t k) {
    const GlobalIndex at = next[batch.rows[k]]++;
    matrix.column_of[at] = batch.columns[k];
    matrix.values[at] = batch.numbers.values[k];
    if (is_complex(batch)) matrix.imaginary[at] = batch.numbers.imaginary[k];
  });

  sort_and_sum_rows(matrix, first_row);
  return matrix;
}

}  // namespace yoke::io
