#pragma once

#include <bit>

#include "yoke/methods/multigrid/couplings_kernels.hpp"
#include "yoke/methods/multigrid/tally.hpp"

namespace yoke {

/// A byte for each entry: its share of the row's strongest in the low bits, or zero if it is weak,
/// and `mutual` if it is strong in both rows.
struct StrengthGraph {
  static constexpr int mutual = 128;
  const Index* starts;
  const Index* column_of;
  std::uint8_t* strengths;

  /// The largest value among i and its mutual neighbours.
  [[nodiscard]] YOKE_KERNEL std::uint32_t largest_around(Index i, Lanes lanes,
                                                         const std::uint32_t* values) const {
    std::uint32_t largest = values[i];
    const Index end = starts[i + 1];
#ifndef __CUDA_ARCH__
    constexpr GlobalIndex lead = 512;  // Rows are skipped, so a CPU sees no stream to fetch.
    prefetch(column_of + end, lead * sizeof(Index), (lead + 32) * sizeof(Index));
    prefetch(strengths + end, lead);
#endif
    YOKE_UNROLL_BY_FOUR
    for (Index k = starts[i] + lanes.index; k < end; k += lanes.count) {
      const std::uint32_t counts = 0U - static_cast<std::uint32_t>(strengths[k] / mutual);
      largest = larger(largest, values[column_of[k]] & counts);
    }
    return lanes.max(largest);
  }
};

// A node's key in the search for roots. Any other key is the priority of an undecided node.
inline constexpr std::uint32_t key_out = 0;
inline constexpr std::uint32_t key_root = 0xffffffffU;

YOKE_KERNEL std::uint32_t priority_of(GlobalIndex node) {
  return larger(1U, smaller(hash_of(node), key_root - 1));
}

/// Zero for a dominant row.
template <class T>
struct FindStrongest {
  CouplingsView<T> couplings;
  T* strongest;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const auto row = couplings.survey(i, lanes);
    if (lanes.first()) strongest[i] = row.is_dominant() ? 0 : row.strongest;
  }
};

/// Also makes each node that has a mutual neighbour a candidate for a root.
template <class T>
struct MarkStrong {
  CouplingsView<T> couplings;
  const T* strongest;
  T threshold;
  GlobalIndex first;
  std::uint8_t* strengths;
  std::uint32_t* keys;
  std::uint32_t* nearby;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const MatrixView<T>& a = couplings.a;
    const T own = strongest[i];
    const T to_share = own > 0 ? (StrengthGraph::mutual - 2) / own : 0;
    const T own_mode = couplings.mode(i);
    const Index end = a.starts[i + 1];
    int best = 0;
    for (Index k = a.starts[i] + lanes.index; k < end; k += lanes.count) {
      const Index j = a.column_of[k];
      const T pull = -a.values[k] * (own_mode * couplings.mode(j));
      const T other = strongest[j];
      const int strong = int{own > 0} & int{other > 0} & int{pull >= threshold * own};
      const int mutual = int{pull >= threshold * other};
      const int share = 1 + whole_share(static_cast<float>(pull * to_share));
      strengths[k] = strong * (share + mutual * StrengthGraph::mutual);
      best = larger(best, strong & mutual);
    }
    best = lanes.max(best);
    if (lanes.first()) nearby[i] = keys[i] = best > 0 ? priority_of(first + i) : key_out;
  }

  /// Compared as integers, or a compiler would make a branch that a CPU cannot guess.
  YOKE_KERNEL static int whole_share(float share) {
    const auto size = std::bit_cast<std::int32_t>(std::fabs(share));
    return static_cast<int>(
        std::bit_cast<float>(smaller(size, std::bit_cast<std::int32_t>(126.F))));
  }
};

/// nearby = the largest key around a node. Once that is a root or out, it stays so.
struct SpreadKeys {
  StrengthGraph graph;
  const std::uint32_t* keys;
  std::uint32_t* nearby;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    if (nearby[i] == key_root || nearby[i] == key_out) return;
    const std::uint32_t largest = graph.largest_around(i, lanes, keys);
    if (lanes.first()) nearby[i] = largest;
  }
};

/// Returns how many nodes stay undecided.
struct ChooseRoots {
  StrengthGraph graph;
  const std::uint32_t* nearby;
  bool roots_exist;
  std::uint32_t* keys;

  YOKE_KERNEL Totals<1> operator()(Index i, Lanes lanes) const {
    const std::uint32_t key = keys[i];
    if (key == key_root || key == key_out) return {};
    std::uint32_t largest = nearby[i];
    if (largest == key || (roots_exist && largest != key_root)) {
      largest = graph.largest_around(i, lanes, nearby);
    } else {
      largest = lanes.max(largest);  // All lanes have read the key before one writes it.
    }
    if (!lanes.first()) return {};
    if (largest != key && largest != key_root) return {{1}};
    keys[i] = largest == key ? key_root : key_out;
    return {};
  }
};

/// Starts a second search among the nodes that touch no root, in which those with two such
/// neighbours are candidates.
struct FindGaps {
  StrengthGraph graph;
  const std::uint32_t* first_nearby;
  GlobalIndex first;
  std::uint32_t* keys;
  std::uint32_t* nearby;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    int free_neighbours = 0;
    if (first_nearby[i] != key_root) {
      for (Index k = graph.starts[i] + lanes.index; k < graph.starts[i + 1]; k += lanes.count) {
        free_neighbours += int{graph.strengths[k] >= StrengthGraph::mutual} &
                           int{first_nearby[graph.column_of[k]] != key_root};
      }
    }
    free_neighbours = lanes.sum(free_neighbours);
    if (!lanes.first()) return;
    keys[i] = free_neighbours >= 2 ? priority_of(first + i) : key_out;
    nearby[i] = free_neighbours > 0 ? priority_of(first + i) : key_out;
  }
};

struct CountRoots {
  const std::uint32_t* keys;
  const std::uint32_t* gap_keys;
  Index* counts;

  YOKE_KERNEL void operator()(Index i) const {
    counts[i] = keys[i] == key_root || (gap_keys != nullptr && gap_keys[i] == key_root) ? 1 : 0;
  }
};

struct NumberRoots {
  const Index* starts;
  GlobalIndex first;
  GlobalIndex* aggregate_of;

  YOKE_KERNEL void operator()(Index i) const {
    aggregate_of[i] = starts[i + 1] > starts[i] ? first + starts[i] : -1;
  }
};

/// A free node joins the aggregate that pulls on it most, over entries of at least `least`.
struct JoinAggregates {
  StrengthGraph graph;
  int least;
  const GlobalIndex* before;
  GlobalIndex* after;

  YOKE_KERNEL void operator()(Index i) const {
    after[i] = before[i] >= 0 ? before[i] : strongest(i);
  }

  [[nodiscard]] YOKE_KERNEL GlobalIndex strongest(Index i) const {
    Tally<GlobalIndex, int> tally;
    // Marking the entries that count spares a CPU a wrong guess at each.
    for (Index first = graph.starts[i], end = graph.starts[i + 1]; first < end; first += 32) {
      std::uint32_t marks = 0;
      for (Index k = smaller(end, first + 32) - 1; k >= first; --k) {
        marks += marks + (int{before[graph.column_of[k]] >= 0} & int{graph.strengths[k] >= least});
      }
      for (; marks != 0; marks &= marks - 1) {
        const Index k = first + lowest_set_bit(marks);
        tally.add(before[graph.column_of[k]], graph.strengths[k] % StrengthGraph::mutual);
      }
    }
    return tally.count > 0 ? tally.keys[tally.heaviest()] : -1;
  }
};

}  // namespace yoke
