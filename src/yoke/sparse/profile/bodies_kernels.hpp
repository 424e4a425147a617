#pragma once

#include <atomic>

#include "yoke/sparse/profile/profile_kernels.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {

/// Disjoint sets of a part's rows and ghosts, which all threads may join at once: Jaiganesh and
/// Burtscher, "A high-performance connected components implementation for GPUs". A set's root is
/// its lowest member, so it does not depend on who comes first.
struct Forest {
  static constexpr Index ground = -1;
  Index* parents;

  /// Without `is_fresh` it may be a former root, since a GPU then reads through its first cache.
  /// Otherwise all its threads would queue for the root of the largest set.
  [[nodiscard]] YOKE_KERNEL Index root_of(Index i, bool is_fresh = false) const {
    while (i != ground) {
      const Index parent = parent_of(i, is_fresh);
      if (parent == i || parent == ground) return parent;
      const Index next = parent_of(parent, is_fresh);
      if (next != parent) shorten(i, next);
      i = next;
    }
    return ground;
  }

  YOKE_KERNEL void join(Index a, Index b) const {
    for (a = root_of(a), b = root_of(b); a != b; a = root_of(a, true), b = root_of(b, true)) {
      if (adopt(larger(a, b), smaller(a, b))) return;
    }
  }

  [[nodiscard]] YOKE_KERNEL Index parent_of(Index i, [[maybe_unused]] bool is_fresh = false) const {
#ifdef __CUDA_ARCH__
    return is_fresh ? __ldcg(parents + i) : __ldca(parents + i);
#else
    return std::atomic_ref(parents[i]).load(std::memory_order_relaxed);
#endif
  }

 private:
  YOKE_KERNEL void shorten(Index i, Index ancestor) const {
#ifdef __CUDA_ARCH__
    __stcg(parents + i, ancestor);
#else
    std::atomic_ref(parents[i]).store(ancestor, std::memory_order_relaxed);
#endif
  }
  /// Fails if `root` has got a parent meanwhile.
  [[nodiscard]] YOKE_KERNEL bool adopt(Index root, Index parent) const {
#ifdef __CUDA_ARCH__
    return atomicCAS(parents + root, root, parent) == root;
#else
    return std::atomic_ref(parents[root]).compare_exchange_strong(root, parent);
#endif
  }
};

struct PlantForest {
  Forest forest;
  Index own;
  const double* groundings;
  double threshold;
  const double* root_scales;  // If given, these two replace those two.
  GlobalIndex anchor;
  const Index* earlier_bodies;  // May be null.

  YOKE_KERNEL void operator()(Index i) const {
    const bool is_held = i < own && (root_scales != nullptr ? i == anchor || !(root_scales[i] > 0)
                                                            : groundings[i] > threshold);
    const bool was_held = i < own && earlier_bodies != nullptr && earlier_bodies[i] < 0;
    forest.parents[i] = is_held || was_held ? Forest::ground : i;
  }
};

/// A sample of each row's entries joins nearly all rows in one set, whose rows need not be read:
/// Sutton, Ben-Nun and Barak, "Optimizing parallel graph connectivity computation via subgraph
/// sampling". A row of a matrix that is not symmetric may hold the only entry of an edge.
template <class Rows>
struct JoinNeighbours {
  Rows a;
  Forest forest;
  double threshold;
  const double* root_scales;  // May be null.
  bool samples;
  bool skips_common;
  Index common_row;  // One of that set, or the ground.
  InteriorRows nodes;
  int node_rows;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const Index root = forest.root_of(i);
    const bool is_grounded = root == Forest::ground;
    const auto join = [&](Index j, double value) {
      if (is_grounded && forest.parent_of(j) == Forest::ground) return;
      const double size = root_scales != nullptr
                              ? share_of_entry(value, root_scales[i], root_scales[j])
                              : std::fabs(value);
      if (j != i && size > threshold) forest.join(i, j);
    };
    constexpr int stride = 64;
    if (samples) {
      for_each_entry(a, i, Lanes{0, stride}, join);
      // In an order by fronts, the last entry leads to the first front, or the first entry does.
      const Index length = nodes.starts[i / node_rows + 1] - nodes.starts[i / node_rows];
      for_each_entry(a, i, Lanes{larger(1, length - 1), stride}, join);
      return;
    }
    // A ghost's owner may skip the other end of the edge.
    const bool is_known = skips_common && root == forest.root_of(common_row) &&
                          (is_grounded || nodes.is_interior(i / node_rows));
    if (!is_known) for_each_entry(a, i, lanes, join);
  }
};

struct MarkRoots {
  Forest forest;
  Index* is_root;
  YOKE_KERNEL void operator()(Index i) const { is_root[i] = forest.parents[i] == i ? 1 : 0; }
};

/// Numbers the sets that have one of the part's own rows.
struct NumberSets {
  /// For a ghost that no row of the part is joined to.
  static constexpr Index apart = -2;
  Forest forest;
  Index own;
  const Index* numbers_of_roots;
  Index first_number;
  Index first_row;
  Index* numbers;

  YOKE_KERNEL void operator()(Index k) const { numbers[k] = number_of(k); }

  [[nodiscard]] YOKE_KERNEL Index number_of(Index k) const {
    const Index root = forest.root_of(first_row + k);
    return root == Forest::ground ? root
           : root < own           ? first_number + numbers_of_roots[root]
                                  : apart;
  }
};

/// For each ghost, its set here and at its owner, as two digits to the `base`; or -1 if that tells
/// nothing.
struct ListLinks {
  NumberSets ghosts;  // Its `numbers` are those of the owners.
  GlobalIndex base;
  GlobalIndex* keys;

  YOKE_KERNEL void operator()(Index k) const {
    const Index here = ghosts.number_of(k);
    const Index there = ghosts.numbers[k];
    keys[k] = here != NumberSets::apart && here != there ? (here + 1) * base + there + 1 : -1;
  }
};

struct RenumberBodies {
  const Index* new_numbers;
  Index* bodies;
  YOKE_KERNEL void operator()(Index i) const {
    if (bodies[i] >= 0) bodies[i] = new_numbers[bodies[i]];
  }
};

/// Counts the floating rows whose sum is not zero once each of a node's unknowns has its own value.
template <class Rows>
struct CountUnbalancedUnknowns {
  Rows a;
  LocalNumbering numbering;
  const Index* bodies;  // Null if all rows float.
  int unknowns;

  YOKE_KERNEL Totals<1> operator()(Index i, Lanes lanes) const {
    double sum = 0;
    double sizes = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      sum += value * noise_of(static_cast<Index>(numbering.global(j)) % unknowns);
      sizes += std::fabs(value);
    });
    const bool balanced = std::fabs(lanes.sum(sum)) <= rounding_share * lanes.sum(sizes);
    return {{!balanced && lanes.first() && (bodies == nullptr || bodies[i] >= 0) ? 1.0 : 0.0}};
  }
};

struct SplitBodies {
  const Index* whole;  // Null if one body has all the rows.
  GlobalIndex first;
  int unknowns;
  Index* split;

  YOKE_KERNEL void operator()(Index i) const {
    const Index body = whole != nullptr ? whole[i] : 0;
    split[i] = body >= 0 ? body * unknowns + static_cast<Index>((first + i) % unknowns) : body;
  }
};

}  // namespace yoke
