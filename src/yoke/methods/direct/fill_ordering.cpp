#include "yoke/methods/direct/fill_ordering.hpp"

#include <metis.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"

namespace yoke {
namespace {

constexpr std::size_t metis_bytes_per_edge = 40;
// A partner's entry is at least this share of the largest in the weak row.
constexpr double least_partner_share = 0.1;
constexpr std::ptrdiff_t longest_search = 10000;
// Where nearly every row has a partner, the pairs are ordered as nodes. Else that would add more
// fill than it does to put a weak row behind its partner afterwards.
constexpr double least_share_to_merge = 0.45;

/// METIS seeds and draws from the process's `rand`, and traps two signals. This keeps its orders
/// the same in every run, and gives the caller's state back.
class MetisTurn {
 public:
  MetisTurn() : lock_(mutex()), callers_state_(initstate(1, state_.data(), state_.size())) {
    sigaction(SIGTERM, nullptr, &on_terminate_);
    sigaction(SIGABRT, nullptr, &on_abort_);
  }
  MetisTurn(const MetisTurn&) = delete;
  MetisTurn& operator=(const MetisTurn&) = delete;
  ~MetisTurn() {
    sigaction(SIGTERM, &on_terminate_, nullptr);
    sigaction(SIGABRT, &on_abort_, nullptr);
    if (has_caught_termination) std::raise(SIGTERM);
    setstate(callers_state_);
  }

  bool has_caught_termination = false;

 private:
  static std::mutex& mutex() {
    static std::mutex only;
    return only;
  }

  std::lock_guard<std::mutex> lock_;
  alignas(8) std::array<char, 128> state_{};
  char* callers_state_;
  struct sigaction on_terminate_ {};
  struct sigaction on_abort_ {};
};

}  // namespace

bool EntryList::has_dense_rows() const {
  std::vector<Index> lengths(size + std::size_t{1});
  for (const Index row : rows) ++lengths[row];
  for (const Index column : columns) ++lengths[column];
  const double usual = 2.0 * static_cast<double>(rows.size()) / size;
  return std::ranges::max(lengths) > std::max(200.0, 20 * usual);
}

std::vector<Index> nested_dissection(const EntryList& entries) {
  const std::size_t ends = 2 * entries.rows.size();
  if (ends > std::numeric_limits<idx_t>::max() || !has_room_for(metis_bytes_per_edge * ends)) {
    return {};
  }
  const auto for_each_edge = [&](const auto& visit) {
    for (std::size_t k = 0; k < entries.rows.size(); ++k) {
      if (entries.rows[k] == entries.columns[k]) continue;
      visit(entries.rows[k] - 1, entries.columns[k] - 1);
      visit(entries.columns[k] - 1, entries.rows[k] - 1);
    }
  };
  idx_t nodes = entries.size;
  std::vector<idx_t> starts(nodes + std::size_t{1});
  for_each_edge([&](Index node, Index /*other*/) { ++starts[node]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<idx_t> neighbours(starts.back());
  for_each_edge([&](Index node, Index other) { neighbours[--starts[node]] = other; });

  // METIS needs each edge once in each direction.
  std::vector<idx_t> last_seen_from(nodes, -1);
  idx_t kept = 0;
  for (idx_t node = 0; node < nodes; ++node) {
    for (idx_t k = std::exchange(starts[node], kept); k < starts[node + 1]; ++k) {
      if (std::exchange(last_seen_from[neighbours[k]], node) != node) {
        neighbours[kept++] = neighbours[k];
      }
    }
  }
  starts.back() = kept;

  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  // Further passes of refinement take a quarter of its time, and save 2% of the flops.
  options[METIS_OPTION_NITER] = 2;
  // It then sets aside rows that are twenty times as long as the mean.
  if (entries.has_dense_rows()) options[METIS_OPTION_PFACTOR] = 200;
  std::vector<idx_t> order(nodes);
  std::vector<idx_t> places(nodes);
  MetisTurn turn;
  const int status = METIS_NodeND(&nodes, starts.data(), neighbours.data(), nullptr, options.data(),
                                  order.data(), places.data());
  turn.has_caught_termination = status == METIS_ERROR;
  if (status != METIS_OK) return {};
  for (idx_t& place : places) ++place;
  return {places.begin(), places.end()};
}

PivotPairs::PivotPairs(const FactorView& matrix)
    : is_weak_(matrix.rows), partner_(matrix.rows, -1), node_of_(matrix.rows) {
  for (Index i = 0; i < matrix.rows; ++i) {
    is_weak_[i] = matrix.size(matrix.diagonal(i)) < weak_diagonal;
  }
  match_greedily(matrix, 0.9);
  match_greedily(matrix, least_partner_share);
  match_along_paths(matrix, least_partner_share);
  match_along_paths(matrix, least_partner_share * weak_diagonal);
  const double share = 1.0 * std::count(is_weak_.begin(), is_weak_.end(), true) / matrix.rows;
  const bool merges_all = share > least_share_to_merge;
  for (Index i = 0; i < matrix.rows; ++i) {
    const Index j = partner_[i];
    const bool is_merged = j >= 0 && j < i && (merges_all || (is_weak_[i] && is_weak_[j]));
    node_of_[i] = is_merged ? node_of_[j] : nodes_++;
  }
}

void PivotPairs::join(Index i, Index j) {
  partner_[i] = j;
  partner_[j] = i;
}

/// Each weak row takes its largest free neighbour, if that entry is above a share of its largest.
void PivotPairs::match_greedily(const FactorView& matrix, double share) {
  for (Index i = 0; i < matrix.rows; ++i) {
    if (!is_open(i)) continue;
    Index best = -1;
    double size = 0;
    double largest = 0;
    for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      const Index j = matrix.column_of[k];
      largest = std::max(largest, matrix.size(k));
      if (j == i || partner_[j] >= 0 || !(matrix.size(k) > size)) continue;
      best = j;
      size = matrix.size(k);
    }
    if (size > share * largest) join(i, best);
  }
}

/// A row that is left over takes the partner of another, which takes that of a third, and so on to
/// a free one. The search for such a path is breadth first, over entries above the given size.
void PivotPairs::match_along_paths(const FactorView& matrix, double least_entry) {
  std::vector<Index> reached_from(matrix.rows, -1);  // For each strong row.
  std::vector<Index> seen;
  const auto search = [&](Index root) {
    for (std::ptrdiff_t at = -1; at < std::ssize(seen) && at < longest_search; ++at) {
      const Index i = at < 0 ? root : partner_[seen[at]];
      for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
        const Index j = matrix.column_of[k];
        if (is_weak_[j] || reached_from[j] >= 0 || !(matrix.size(k) > least_entry)) continue;
        reached_from[j] = i;
        seen.push_back(j);
        if (partner_[j] < 0) return j;
      }
    }
    return -1;
  };
  for (Index root = 0; root < matrix.rows; ++root) {
    if (!is_open(root)) continue;
    const Index end = search(root);
    for (Index j = end; j >= 0;) {
      const Index given_up = partner_[reached_from[j]];
      join(reached_from[j], j);
      j = given_up;
    }
    // What a failed search has seen would hardly help another.
    if (end >= 0) {
      for (const Index j : seen) reached_from[j] = -1;
    }
    seen.clear();
  }
}

EntryList PivotPairs::compressed(const EntryList& entries) const {
  EntryList graph = entries;
  graph.size = nodes_;
  for (Index& row : graph.rows) row = node_of_[row - 1] + 1;
  for (Index& column : graph.columns) column = node_of_[column - 1] + 1;
  return graph;
}

std::vector<Index> PivotPairs::expanded(const std::vector<Index>& place_of_node) const {
  // A weak row comes no sooner than its partner.
  const auto turn_of = [&](Index i) {
    const Index own = place_of_node[node_of_[i]];
    return is_weak_[i] && partner_[i] >= 0 ? std::max(own, place_of_node[node_of_[partner_[i]]])
                                           : own;
  };
  const auto rows = static_cast<Index>(node_of_.size());
  std::vector<Index> taken(nodes_ + std::size_t{1});
  for (Index i = 0; i < rows; ++i) ++taken[turn_of(i)];
  std::partial_sum(taken.begin(), taken.end(), taken.begin());
  std::vector<Index> places(rows);
  for (const bool weak : {false, true}) {
    for (Index i = 0; i < rows; ++i) {
      if (is_weak_[i] == weak) places[i] = ++taken[turn_of(i) - 1];
    }
  }
  return places;
}

}  // namespace yoke
