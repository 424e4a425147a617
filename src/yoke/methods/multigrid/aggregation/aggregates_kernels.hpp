#pragma once

#include <bit>

#include "yoke/methods/multigrid/aggregation/roots_kernels.hpp"
#include "yoke/methods/multigrid/aggregation/sparse_accumulator.hpp"
#include "yoke/methods/multigrid/aggregation/strength_kernels.hpp"

namespace yoke {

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
  std::uint8_t* turns;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const MatrixView<T>& a = strength.a;
    const T own = strongest[i];
    const T to_share = own > 0 ? (StrengthGraph::mutual - 2) / own : 0;
    std::uint8_t* weight = weights + load(a.starts + i) + lanes.index;
    int best = 0;
    strength.for_each_connection(i, lanes, [&](Index j, T connection) {
      const T other = load(strongest + j);
      const int strong = int{own > 0} & int{other > 0} & int{connection >= threshold * own};
      const int mutual = int{connection >= threshold * other};
      const int share = 1 + whole_share(static_cast<float>(connection * to_share));
      *weight = strong * (share + mutual * StrengthGraph::mutual);
      weight += lanes.count;
      best |= strong & mutual;
    });
    best = lanes.max(best);
    if (lanes.first()) turns[i] = best > 0 ? turn_of(first + i) : turn_out;
  }

  /// |share|, at most 126. Comparing as integers avoids a branch that a CPU would mispredict.
  YOKE_KERNEL static int whole_share(float share) {
    const auto size = std::bit_cast<std::int32_t>(std::fabs(share));
    return static_cast<int>(
        std::bit_cast<float>(smaller(size, std::bit_cast<std::int32_t>(126.F))));
  }
};

struct CountRoots {
  const std::uint8_t* turns;
  Index* counts;
  YOKE_KERNEL void operator()(Index i) const { counts[i] = turns[i] == turn_root ? 1 : 0; }
};

struct NumberRoots {
  const Index* starts;
  GlobalIndex first;
  GlobalIndex* aggregate_of;

  YOKE_KERNEL void operator()(Index i) const {
    aggregate_of[i] = starts[i + 1] > starts[i] ? first + starts[i] : -1;
  }
};

/// A node that a root has taken joins it. After one search, no other root is next to that node.
struct JoinRoots {
  const Claim* claims;
  LocalNumbering numbering;
  const GlobalIndex* before;
  GlobalIndex* after;

  YOKE_KERNEL void operator()(Index i) const {
    const Index root = claims[i] >= taken_first ? numbering.local(claims[i] - taken_first) : -1;
    after[i] = root >= 0 ? before[root] : -1;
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
