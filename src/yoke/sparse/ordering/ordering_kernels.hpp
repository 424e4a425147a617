#pragma once

#include <atomic>
#include <limits>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// The couplings between a part's nodes, which are those of each node's first row.
struct PartGraph {
  Index nodes;
  int node_rows;
  const Index* starts;
  const Index* column_of;

  [[nodiscard]] YOKE_KERNEL Index begin(Index node) const {
    return load(starts + node * node_rows);
  }
  [[nodiscard]] YOKE_KERNEL Index end(Index node) const {
    return load(starts + node * node_rows + 1);
  }
  /// Calls visit(entry, neighbour, look(neighbour)) for this lane's share of a node's entries. All
  /// lanes make as many calls, and for those that lead to none of the part's nodes, the neighbour
  /// is -1. A GPU reads several entries at once, since a front takes as long as its longest row.
  template <class Look, class Visit>
  YOKE_KERNEL void for_each_neighbour(Index node, Lanes lanes, Look look, Visit visit) const {
    constexpr int in_flight = 4;
    const Index stop = end(node);
    for (Index batch = begin(node); batch < stop; batch += in_flight * lanes.count) {
      Index others[in_flight];
      Index seen[in_flight];
      YOKE_UNROLL
      for (int b = 0; b < in_flight; ++b) {
        const Index k = batch + b * lanes.count + lanes.index;
        others[b] = k < stop ? load(column_of + k) : -1;
      }
      YOKE_UNROLL
      for (int b = 0; b < in_flight; ++b) {
        if (node_rows > 1 && others[b] >= 0) others[b] /= node_rows;
        if (others[b] >= nodes) others[b] = -1;
        seen[b] = others[b] >= 0 ? look(others[b]) : -1;
      }
      YOKE_UNROLL
      for (int b = 0; b < in_flight; ++b) {
        if (batch + b * lanes.count < stop)
          visit(batch + b * lanes.count + lanes.index, others[b], seen[b]);
      }
    }
  }
  [[nodiscard]] YOKE_KERNEL Index neighbour(Index entry) const {
    return node_rows == 1 ? load(column_of + entry) : load(column_of + entry) / node_rows;
  }
};

/// A breadth-first search over the nodes of one part, which leaves out the ghosts.
struct Search {
  static constexpr Index unreached = std::numeric_limits<Index>::max();
  static constexpr int lanes = 8;
  PartGraph graph;
  Index* parent_of;  // The place in `order` of the first node that reached it.
  Index* order;
};

/// The largest score is that of the first of the shortest unreached nodes that have neighbours.
/// In a mesh that is a corner, from which fronts are narrow.
struct ScoreSeeds {
  static constexpr double places = 0x1p31;
  static constexpr Index longest = 1 << 20;
  Search search;

  YOKE_KERNEL Totals<0, 1> operator()(Index i) const {
    const Index length = search.graph.end(i) - search.graph.begin(i);
    if (length <= search.graph.node_rows || search.parent_of[i] != Search::unreached) return {};
    return {{larger(longest - length, 0) * places + (search.graph.nodes - i)}};
  }
};

struct PlantSeed {
  Search search;
  Index node;
  Index place;

  YOKE_KERNEL void operator()(Index /*item*/) const {
    search.parent_of[node] = -1;
    search.order[place] = node;
  }
};

/// The minimum does not depend on who comes first, so the order is the same on every device.
struct ClaimNeighbours {
  Search search;
  Index first;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const Index place = first + item;
    const auto ignore = [](Index /*j*/) { return 0; };
    search.graph.for_each_neighbour(search.order[place], lanes, ignore, [&](Index, Index j, Index) {
      if (j < 0) return;
#ifdef __CUDA_ARCH__
      prefetch(search.graph.starts + j * search.graph.node_rows, 0);
      atomicMin(search.parent_of + j, place);
#else
      const std::atomic_ref<Index> parent(search.parent_of[j]);
      Index seen = parent.load(std::memory_order_relaxed);
      while (place < seen && !parent.compare_exchange_weak(seen, place)) {
      }
#endif
    });
  }
};

/// Appends the nodes that each node of a front has claimed. Without `next`, it only counts them.
struct ListChildren {
  Search search;
  Index first;
  Index* counts;
  Index* next = nullptr;

  YOKE_KERNEL void operator()(Index item, Lanes lanes) const {
    const PartGraph& graph = search.graph;
    const Index i = search.order[first + item];
    const Index offset = next != nullptr ? counts[item] : 0;
    const auto parent_of = [&](Index j) { return search.parent_of[j]; };
    Index count = 0;
    graph.for_each_neighbour(i, lanes, parent_of, [&](Index k, Index j, Index parent) {
      const bool is_child =
          parent == first + item &&
          (graph.node_rows == 1 || k == graph.begin(i) || graph.neighbour(k - 1) != j);
      const std::uint32_t children = lanes.votes(is_child);
      const std::uint32_t earlier = children & ((1U << lanes.index) - 1);
      if (is_child && next != nullptr) next[offset + count + count_set_bits(earlier)] = j;
      count += count_set_bits(children);
    });
    if (next == nullptr && lanes.first()) counts[item] = count;
  }
};

/// How far a search has come: its front is order[begin, end).
struct Front {
  Index begin = 0;
  Index end = 0;
  int steps_left = 0;
};

namespace cuda {
/// Advances the front until it is empty or has no steps left, with no help from the host.
Front advance_to_end(Device& device, const Search& search, Front front);
}  // namespace cuda

struct ReverseOrder {
  const Index* order;
  Index count;
  Index* reversed;

  YOKE_KERNEL void operator()(Index place) const { reversed[count - 1 - place] = order[place]; }
};

struct KeyByReversedPlace {
  const Index* order;
  Index reached;
  Index* keys;

  YOKE_KERNEL void operator()(Index place) const { keys[order[place]] = reached - 1 - place; }
};

}  // namespace yoke
