#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Numbers that the unknowns of a node, its "mates", have in common. Unused ones are null.
struct NodeKeys {
  const double* of[3] = {};
  const Index* shares = nullptr;  // They divide a group that is too large to be one node.
  // If given, the part's rows in groups by a hash of their keys.
  const Index* buckets = nullptr;
  const Index* bucket_starts = nullptr;
  const Index* bucket_members = nullptr;

  static NodeKeys of_columns(const std::vector<Vector<double>>& columns, int part) {
    NodeKeys keys;
    for (std::size_t k = 0; k < columns.size(); ++k) keys.of[k] = columns[k][part];
    return keys;
  }
  [[nodiscard]] YOKE_KERNEL bool match(Index i, Index j) const {
    for (const double* key : of) {
      if (key != nullptr && key[i] != key[j]) return false;
    }
    return shares == nullptr || shares[i] == shares[j];
  }
};

struct HashKeys {
  NodeKeys keys;
  Index rows;
  Index* buckets;

  YOKE_KERNEL void operator()(Index i) const {
    std::uint32_t hash = 0;
    for (const double* key : keys.of) {
      if (key == nullptr) continue;
      int exponent = 0;
      const auto digits = static_cast<GlobalIndex>(std::frexp(key[i], &exponent) * 0x1p31);
      hash = hash_of(hash ^ hash_of(digits + exponent));
    }
    buckets[i] = static_cast<Index>(hash % rows);
  }
};

/// Mates are coupled, unless zeros were dropped; then they are found only if they are adjacent, or
/// in one bucket.
template <class Visit>
YOKE_KERNEL void for_each_mate(const MatrixView<double>& a, const NodeKeys& keys, Index i,
                               const Visit& visit) {
  for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
    if (a.column_of[k] != i && keys.match(i, a.column_of[k])) visit(a.column_of[k]);
  }
  const auto try_uncoupled = [&](Index j) {
    if (j != i && keys.match(i, j) && a.find(i, j) < 0) visit(j);
  };
  if (keys.buckets == nullptr) {
    for (Index j = larger(0, i - largest_block + 1); j < smaller(a.rows, i + largest_block); ++j) {
      try_uncoupled(j);
    }
    return;
  }
  const Index* bucket = keys.bucket_starts + keys.buckets[i];
  if (bucket[1] - bucket[0] > 8 * largest_block) return;  // So many at one place are no node.
  for (Index k = bucket[0]; k < bucket[1]; ++k) try_uncoupled(keys.bucket_members[k]);
}

/// Counts a sample of rows by the number of rows whose columns look the same. Place 0 has them all.
struct SampleAlikeRows {
  MatrixView<double> a;

  YOKE_KERNEL Totals<largest_block + 1> operator()(Index item, Lanes lanes) const {
    const auto i = static_cast<Index>(hash_of(item) % a.rows);
    const Index* own = a.column_of + a.starts[i];
    const Index length = a.starts[i + 1] - a.starts[i];
    int alike = 0;
    for (Index k = lanes.index; k < length; k += lanes.count) {
      const Index j = own[k];
      if (j >= a.rows || a.starts[j + 1] - a.starts[j] != length) continue;
      const Index* other = a.column_of + a.starts[j];
      const auto same = [&](Index m) { return own[m] == other[m]; };
      alike += same(0) && same(length / 2) && same(length - 1) ? 1 : 0;
    }
    alike = lanes.sum(alike);
    Totals<largest_block + 1> counts;
    for (int size = 0; size <= largest_block; ++size) {
      counts.value[size] = lanes.first() && (size == 0 || size == alike) ? 1 : 0;
    }
    return counts;
  }
};

/// A sum of whole numbers, which is exact, and so does not depend on the order of the columns.
struct HashColumns {
  MatrixView<double> a;
  LocalNumbering numbering;
  double* keys;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    double key = 0;
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      const std::uint32_t hash = hash_of(numbering.global(a.column_of[k]));
      key += hash * 0x1p10 + hash_of(hash) % 1024;
    }
    key = lanes.sum(key);
    if (lanes.first()) keys[i] = key;
  }
};

/// Finds each row's place among its mates, in the user's order, and marks the first of each node.
/// Counts the rows by the size of their node; place 0 has those of nodes that are too large.
struct RankInNode {
  MatrixView<double> a;
  NodeKeys keys;
  const double* given;
  Index* sizes;
  Index* ranks;
  Index* is_first;

  YOKE_KERNEL Totals<largest_block + 1> operator()(Index i) const {
    Index size = 1;
    Index rank = 0;
    for_each_mate(a, keys, i, [&](Index j) { ++size, rank += given[j] < given[i] ? 1 : 0; });
    sizes[i] = size;
    ranks[i] = rank;
    is_first[i] = rank == 0 ? 1 : 0;
    Totals<largest_block + 1> counts;
    for (int k = 0; k <= largest_block; ++k) {
      counts.value[k] = k == (size <= largest_block ? size : 0) ? 1 : 0;
    }
    return counts;
  }
};

struct ShareByRank {
  const Index* ranks;
  int block_size;
  Index* shares;
  YOKE_KERNEL void operator()(Index i) const { shares[i] = ranks[i] / block_size; }
};

/// The first row of a node gets its number, and the others -1.
struct NumberFirstRows {
  const Index* ranks;
  const Index* nodes_before;
  GlobalIndex first_node;
  double* nodes;
  YOKE_KERNEL void operator()(Index i) const {
    nodes[i] = ranks[i] == 0 ? static_cast<double>(first_node + nodes_before[i]) : -1;
  }
};

/// In a whole node, a row's rank is its component. In another, it is the component of the whole
/// nodes nearby whose translation loads the row most, among those that its rank leaves open.
/// Counts the rows of whole nodes beyond the first component, and those of them that a translation
/// in the first component does not load, as it does not in a solid.
struct GuessComponent {
  MatrixView<double> a;
  const Index* sizes;
  const Index* ranks;
  int block_size;
  Index* components;

  YOKE_KERNEL Totals<2> operator()(Index i) const {
    const auto load_of = [&](int component) {
      double sum = 0;
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        const Index j = a.column_of[k];
        sum += sizes[j] == block_size && ranks[j] == component ? a.values[k] : 0;
      }
      return std::fabs(sum);
    };
    components[i] = ranks[i];
    if (sizes[i] == block_size) {
      const Index diagonal = a.find(i, i);
      if (ranks[i] == 0 || diagonal < 0) return {};
      return {{1, load_of(0) < 0.01 * std::fabs(a.values[diagonal]) ? 1.0 : 0.0}};
    }
    double most = 0;
    for (int component = ranks[i]; component <= ranks[i] + block_size - sizes[i]; ++component) {
      const double own = load_of(component);
      if (own > most) most = own, components[i] = component;
    }
    return {};
  }
};

/// The components of a node ascend with their ranks, so guesses that do not are all dropped.
/// Counts the rows whose node has no first row, as can happen if the pattern is not symmetric.
struct PlaceInNode {
  MatrixView<double> a;
  NodeKeys keys;
  const double* nodes;
  const Index* ranks;
  const Index* components;
  int block_size;
  double* places;

  YOKE_KERNEL Totals<1> operator()(Index i) const {
    double node = nodes[i];
    Index by_rank[largest_block] = {};
    by_rank[ranks[i]] = components[i];
    int size = 1;
    for_each_mate(a, keys, i, [&](Index j) {
      node = larger(node, nodes[j]);
      by_rank[ranks[j]] = components[j];
      ++size;
    });
    bool ascends = true;
    for (int k = 1; k < size; ++k) ascends = ascends && by_rank[k - 1] < by_rank[k];
    places[i] = node * block_size + (ascends ? components[i] : ranks[i]);
    return {{node < 0 ? 1.0 : 0.0}};
  }
};

}  // namespace yoke
