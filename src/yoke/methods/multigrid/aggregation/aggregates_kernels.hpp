#pragma once

#include <bit>

#include "yoke/methods/multigrid/aggregation/sparse_accumulator.hpp"
#include "yoke/methods/multigrid/aggregation/strength_kernels.hpp"

namespace yoke {

/// The graph of strong connections, with a weight for each entry, which is zero for a weak one.
/// Else its low bits are the share of the row's strongest, plus `mutual` if it is strong in both
/// rows.
struct StrengthGraph {
  static constexpr int mutual = 128;
  const Index* starts;
  const Index* column_of;
  std::uint8_t* weights;

  /// The largest value among i and its mutual neighbours.
  [[nodiscard]] YOKE_KERNEL std::uint32_t largest_around(Index i, Lanes lanes,
                                                         const std::uint32_t* values) const {
    std::uint32_t largest = values[i];
    const Index end = starts[i + 1];
#ifndef __CUDA_ARCH__
    constexpr GlobalIndex lead = 512;  // Rows are skipped, so a CPU would not prefetch them.
    prefetch(column_of + end, lead * sizeof(Index), (lead + 32) * sizeof(Index));
    prefetch(weights + end, lead);
#endif
    YOKE_UNROLL_BY_FOUR
    for (Index k = starts[i] + lanes.index; k < end; k += lanes.count) {
      const std::uint32_t counts = 0U - static_cast<std::uint32_t>(weights[k] / mutual);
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

/// Each row's strongest connection, or zero if the row is strongly diagonally dominant.
template <class T>
struct FindStrongest {
  StrengthView<T> strength;
  T* strongest;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const auto row = strength.summarise_row(i, lanes);
    if (lanes.first()) strongest[i] = row.is_dominant() ? 0 : row.strongest;
  }
};

/// Fills the strength graph, and makes each node with a mutual neighbour a candidate for a root.
template <class T>
struct MarkStrong {
  StrengthView<T> strength;
  const T* strongest;
  T threshold;
  GlobalIndex first;
  std::uint8_t* weights;
  std::uint32_t* keys;
  std::uint32_t* nearby;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const MatrixView<T>& a = strength.a;
    const T own = strongest[i];
    const T to_share = own > 0 ? (StrengthGraph::mutual - 2) / own : 0;
    const T own_mode = strength.mode(i);
    const Index end = a.starts[i + 1];
    int best = 0;
    for (Index k = a.starts[i] + lanes.index; k < end; k += lanes.count) {
      const Index j = a.column_of[k];
      const T connection = -a.values[k] * (own_mode * strength.mode(j));
      const T other = strongest[j];
      const int strong = int{own > 0} & int{other > 0} & int{connection >= threshold * own};
      const int mutual = int{connection >= threshold * other};
      const int share = 1 + whole_share(static_cast<float>(connection * to_share));
      weights[k] = strong * (share + mutual * StrengthGraph::mutual);
      best = larger(best, strong & mutual);
    }
    best = lanes.max(best);
    if (lanes.first()) nearby[i] = keys[i] = best > 0 ? priority_of(first + i) : key_out;
  }

  /// |share|, at most 126. Comparing as integers avoids a branch that a CPU would mispredict.
  YOKE_KERNEL static int whole_share(float share) {
    const auto size = std::bit_cast<std::int32_t>(std::fabs(share));
    return static_cast<int>(
        std::bit_cast<float>(smaller(size, std::bit_cast<std::int32_t>(126.F))));
  }
};

/// nearby = the largest key around a node. Once that is a root or out, it stays so.
struct PropagateKeys {
  StrengthGraph graph;
  const std::uint32_t* keys;
  std::uint32_t* nearby;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    if (nearby[i] == key_root || nearby[i] == key_out) return;
    const std::uint32_t largest = graph.largest_around(i, lanes, keys);
    if (lanes.first()) nearby[i] = largest;
  }
};

/// A node whose key is the largest within two steps becomes a root, and one within two steps of a
/// root is out. Returns how many nodes stay undecided.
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
        free_neighbours += int{graph.weights[k] >= StrengthGraph::mutual} &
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

/// A free node joins the aggregate to which it is most strongly connected. Only entries with a
/// weight of at least `least` count. Returns how many nodes have joined.
struct JoinAggregates {
  StrengthGraph graph;
  int least;
  const GlobalIndex* before;
  GlobalIndex* after;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    const GlobalIndex own = before[i];
    after[i] = own >= 0 ? own : strongest(i);
    return {{after[i] != own ? 1.0 : 0.0}};
  }

  [[nodiscard]] YOKE_KERNEL GlobalIndex strongest(Index i) const {
    SparseAccumulator<GlobalIndex, int> sums;
    // A bit mask of the entries that count spares a CPU a mispredicted branch at each.
    for (Index first = graph.starts[i], end = graph.starts[i + 1]; first < end; first += 32) {
      std::uint32_t marks = 0;
      for (Index k = smaller(end, first + 32) - 1; k >= first; --k) {
        marks += marks + (int{before[graph.column_of[k]] >= 0} & int{graph.weights[k] >= least});
      }
      for (; marks != 0; marks &= marks - 1) {
        const Index k = first + lowest_set_bit(marks);
        sums.add(before[graph.column_of[k]], graph.weights[k] % StrengthGraph::mutual);
      }
    }
    return sums.count > 0 ? sums.keys[sums.heaviest()] : -1;
  }
};

}  // namespace yoke
