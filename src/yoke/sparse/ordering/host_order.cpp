#include "yoke/sparse/ordering/host_order.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "yoke/core/large_arrays.hpp"
#include "yoke/device/kernel.hpp"
#include "yoke/device/threads.hpp"
#include "yoke/sparse/ordering/row_order.hpp"
#include "yoke/sparse/small_sort.hpp"

namespace yoke {
namespace {

// Below this, x stays in a core's own cache in any order.
constexpr Index least_reordered_nodes = 1 << 17;
// Grids in their natural order, and meshes by fronts, take under a half. A mesh that is numbered
// as refinement left it takes one.
constexpr double most_lines_per_row = 0.75;
constexpr double least_gain = 1.5;
constexpr Index lead = 8;  // Rows are fetched so far ahead, and their starts twice as far.
// A thread takes at least so many entries of a front, or waking it would cost more than it saves.
constexpr GlobalIndex least_entries_of_thread = 2048;

std::vector<Index> inverse_of(const std::vector<Index>& order) {
  std::vector<Index> place(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) place[order[k]] = static_cast<Index>(k);
  return place;
}

/// The cache lines of x that a row reads and the rows shortly before it do not, from a sample.
template <class OldOf, class NewOf>
double lines_per_row(const HostMatrix& matrix, int block, OldOf old_of, NewOf new_of) {
  constexpr std::int8_t windows = 8;
  constexpr Index window_nodes = 2048;
  constexpr Index line_rows = 8;
  const Index nodes = matrix.rows / block;
  const Index node_rows = block * matrix.block_size;
  std::vector<std::int8_t> last_window(GlobalIndex{nodes} * node_rows / line_rows + 1, -1);
  double count = 0;
  for (std::int8_t window = 0; window < windows; ++window) {
    const Index first = nodes / windows * window + (nodes / windows - window_nodes) / 2;
    for (Index node = first; node < first + window_nodes; ++node) {
      for_each_neighbour(matrix, block, old_of(node), [&](Index other) {
        std::int8_t& last = last_window[GlobalIndex{new_of(other)} * node_rows / line_rows];
        count += std::exchange(last, window) != window ? 1 : 0;
      });
    }
  }
  return count / (windows * window_nodes * node_rows);
}

template <class Visit>
void for_each_neighbour_of_front(const HostMatrix& matrix, int block, std::span<const Index> front,
                                 const Visit& visit) {
  for (Index k = 0; k < std::ssize(front); ++k) {
    if (k + 2 * lead < std::ssize(front)) {
      prefetch(&matrix.row_starts[front[k + 2 * lead] * block], 0);
      prefetch(matrix.column_of.data() + matrix.row_starts[front[k + lead] * block], 0, 128);
    }
    for_each_neighbour(matrix, block, front[k], visit);
  }
}

/// Fills each list from a thread of its own. One after the other, they have the front's neighbours
/// that are not seen yet, in the order that a single thread would meet them.
void list_unseen_neighbours(const HostMatrix& matrix, int block, std::span<const Index> front,
                            const std::vector<bool>& seen, std::span<std::vector<Index>> lists,
                            int threads) {
#pragma omp parallel for schedule(static) num_threads(threads)
  for (std::size_t piece = 0; piece < lists.size(); ++piece) {
    const std::size_t begin = front.size() * piece / lists.size();
    const std::size_t end = front.size() * (piece + 1) / lists.size();
    std::vector<Index> list = std::move(lists[piece]);
    std::size_t count = 0;
    for_each_neighbour_of_front(matrix, block, front.subspan(begin, end - begin), [&](Index node) {
      if (count == list.size()) list.resize(count + 1024);
      list[count] = node;
      count += seen[node] ? 0 : 1;
    });
    list.resize(count);
    lists[piece] = std::move(list);
  }
}

}  // namespace

LevelStructure breadth_first(const HostMatrix& matrix, int block, Index root,
                             const std::vector<Index>& left_out, int threads) {
  std::vector<bool> seen(matrix.rows / block);
  for (const Index node : left_out) seen[node] = true;
  const auto nodes = static_cast<Index>(seen.size() - left_out.size());
  LevelStructure levels{std::vector<Index>(nodes + 1), {0}, {0}};
  std::vector<Index>& order = levels.order;
  Index count = 0;
  const auto add = [&](Index node) {
    order[count] = node;
    count += seen[node] ? 0 : 1;
    seen[node] = true;
  };
  add(root);
  std::vector<std::vector<Index>> lists(threads);
  const std::size_t least_nodes =
      1 + least_entries_of_thread * matrix.rows / (1 + matrix.entries());
  for (Index next = 0, unseen = 0; next < nodes; next = levels.level_starts.back()) {
    if (next == count && next > 0) levels.component_starts.push_back(next);
    while (next == count) add(unseen++);
    levels.level_starts.push_back(count);
    const std::span<const Index> front(order.data() + next, count - next);
    const auto used = std::span(lists).first(std::min(lists.size(), front.size() / least_nodes));
    if (used.size() < 2) {
      for_each_neighbour_of_front(matrix, block, front, add);
      continue;
    }
    list_unseen_neighbours(matrix, block, front, seen, used, threads);
    for (const std::vector<Index>& list : used) std::ranges::for_each(list, add);
  }
  order.pop_back();
  levels.component_starts.push_back(nodes);
  return levels;
}

std::vector<Index> local_order(const HostMatrix& matrix, int block, int threads) {
  if (matrix.rows / block < least_reordered_nodes) return {};
  const auto same = [](Index node) { return node; };
  const double before = lines_per_row(matrix, block, same, same);
  if (before <= most_lines_per_row) return {};
  std::vector<Index> order = breadth_first(matrix, block, 0, {}, threads).order;
  const std::vector<Index> place = inverse_of(order);
  const double after = lines_per_row(
      matrix, block, [&](Index node) { return order[node]; },
      [&](Index node) { return place[node]; });
  if (least_gain * after > before) return {};
  return order;
}

HostMatrix permuted(const HostMatrix& matrix, const std::vector<Index>& order, int block,
                    int threads, const Index* new_columns) {
  const RowOrder rows{order.data(), block};
  const std::size_t each = matrix.block_values();
  HostMatrix result{matrix.rows, matrix.columns, {}, {}, {}, {}, matrix.block_size};
  std::vector<Index> new_row(matrix.rows);
  result.row_starts = large_array<GlobalIndex>(matrix.row_starts.size());
  const ThreadCount count(threads);
  result.column_of = large_array<Index>(matrix.entries());
  result.values = large_array<double>(matrix.values.size());
  for (Index row = 0; row < matrix.rows; ++row) {
    const Index from = rows.given(row);
    const GlobalIndex length = matrix.row_starts[from + 1] - matrix.row_starts[from];
    new_row[from] = row;
    result.row_starts[row + 1] = result.row_starts[row] + length;
  }

  std::vector<Index> columns;
#pragma omp parallel for schedule(static) private(columns) num_threads(threads)
  for (Index row = 0; row < matrix.rows; ++row) {
    if (row + 2 * lead < matrix.rows) {
      prefetch(&matrix.row_starts[rows.given(row + 2 * lead)], 0);
      const GlobalIndex ahead = matrix.row_starts[rows.given(row + lead)];
      prefetch((new_columns != nullptr ? new_columns : matrix.column_of.data()) + ahead, 0, 128);
      prefetch(matrix.values.data() + ahead * each, 0, 192);
    }
    const GlobalIndex from = matrix.row_starts[rows.given(row)];
    const GlobalIndex to = result.row_starts[row];
    columns.resize(result.row_starts[row + 1] - to);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      columns[k] =
          new_columns != nullptr ? new_columns[from + k] : new_row[matrix.column_of[from + k]];
    }
    if (std::ranges::is_sorted(columns)) {
      std::ranges::copy(columns, result.column_of.data() + to);
      std::copy_n(matrix.values.data() + from * each, columns.size() * each,
                  result.values.data() + to * each);
      continue;
    }
    for_each_rank(columns, [&](Index column, Index place, Index rank) {
      result.column_of[to + rank] = column;
      const double* values = matrix.values.data() + (from + place) * each;
      double* moved = result.values.data() + (to + rank) * each;
      each == 1 ? void(*moved = *values) : void(std::copy_n(values, each, moved));
    });
  }
  return result;
}

}  // namespace yoke
