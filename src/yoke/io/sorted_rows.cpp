#include "yoke/io/sorted_rows.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <tuple>

#include "yoke/io/errors.hpp"
#include "yoke/io/parallel_for.hpp"

namespace yoke::io {
namespace {

/// The column of a place that summing has freed.
constexpr Index vacant = -1;

struct Entry {
  Index column;
  GlobalIndex position;
  double value;
  double imaginary;
};

/// Returns whether the row has vacant places.
bool sort_and_sum_row(HostMatrix& matrix, GlobalIndex row, GlobalIndex first_row,
                      std::vector<Entry>& entries) {
  const GlobalIndex begin = matrix.row_starts[row];
  const GlobalIndex end = matrix.row_starts[row + 1];
  Index* const columns = matrix.column_of.data();
  if (std::adjacent_find(columns + begin, columns + end, std::greater_equal()) == columns + end) {
    return false;
  }

  entries.clear();
  for (GlobalIndex k = begin; k < end; ++k) {
    entries.push_back(
        {columns[k], k, matrix.values[k], matrix.is_complex() ? matrix.imaginary[k] : 0});
  }
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return std::tie(a.column, a.position) < std::tie(b.column, b.position);
  });

  GlobalIndex at = begin;
  for (auto entry = entries.begin(); entry != entries.end(); ++at) {
    Entry sum = *entry;
    for (++entry; entry != entries.end() && entry->column == sum.column; ++entry) {
      sum.value += entry->value;
      sum.imaginary += entry->imaginary;
    }
    if (!std::isfinite(sum.value) || !std::isfinite(sum.imaginary)) {
      refuse("the repeated entries of row {}, column {} sum to infinity", first_row + row + 1,
             matrix.paging()(sum.column) + 1);
    }
    columns[at] = sum.column;
    matrix.values[at] = sum.value;
    if (matrix.is_complex()) matrix.imaginary[at] = sum.imaginary;
  }
  std::fill(columns + at, columns + end, vacant);
  return at < end;
}

void close_vacancies(HostMatrix& matrix) {
  GlobalIndex kept = 0;
  GlobalIndex k = 0;
  for (GlobalIndex row = 0; row < matrix.rows; ++row) {
    for (; k < matrix.row_starts[row + 1]; ++k) {
      if (matrix.column_of[k] == vacant) continue;
      matrix.column_of[kept] = matrix.column_of[k];
      matrix.values[kept] = matrix.values[k];
      if (matrix.is_complex()) matrix.imaginary[kept] = matrix.imaginary[k];
      ++kept;
    }
    matrix.row_starts[row + 1] = kept;
  }
  const auto shrink = [&](auto& vector) {
    vector.resize(kept);
    vector.shrink_to_fit();
  };
  shrink(matrix.column_of);
  shrink(matrix.values);
  if (matrix.is_complex()) shrink(matrix.imaginary);
}

}  // namespace

void sort_and_sum_rows(HostMatrix& matrix, GlobalIndex first_row) {
  std::atomic<bool> has_vacancies = false;
  const int tasks = tasks_for(matrix.entries(), 1 << 16);
  parallel_for(tasks, [&](std::int64_t task) {
    std::vector<Entry> entries;
    bool vacated = false;
    const GlobalIndex end = matrix.rows * (task + 1) / tasks;
    for (GlobalIndex row = matrix.rows * task / tasks; row < end; ++row) {
      vacated |= sort_and_sum_row(matrix, row, first_row, entries);
    }
    if (vacated) has_vacancies = true;
  });
  if (has_vacancies) close_vacancies(matrix);
}

}  // namespace yoke::io
