#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

template <class T>
struct DropRule {
  MatrixView<T> a;
  const T* mode;
  T threshold;

  /// An entry counts as what it would add to either of the two diagonals, so that it goes or stays
  /// with its mirror image.
  [[nodiscard]] YOKE_KERNEL int keeps(Index i, T own, Index j, T other, T value) const {
    const T large = larger(std::fabs(own), std::fabs(other));
    const T small = smaller(std::fabs(own), std::fabs(other));
    return int{j == i} | int{!(std::fabs(value) * large < threshold * small)};
  }

  struct Row {
    Index kept = 0;
    T lumped = 0;  // Times the row's value of the mode.
  };
  [[nodiscard]] YOKE_KERNEL Row apply(Index i, Lanes lanes) const {
    const T own = load(mode + i);
    Row row;
    for_each_entry(a, i, lanes, [&](Index j, T value) {
      const T other = load(mode + j);
      const int is_kept = keeps(i, own, j, other, value);
      row.kept += is_kept;
      row.lumped += static_cast<T>(1 - is_kept) * value * other;
    });
    return {lanes.sum(row.kept), lanes.sum(row.lumped)};
  }
};

/// Returns the entries that stay in some rows, and all that those have.
template <class T>
struct SampleKeptEntries {
  DropRule<T> rule;

  YOKE_KERNEL Totals<2> operator()(Index item, Lanes lanes) const {
    const auto i = static_cast<Index>(hash_of(item) % rule.a.rows);
    const Index kept = rule.apply(i, lanes).kept;
    if (!lanes.first()) return {};
    return {{1.0 * kept, 1.0 * (rule.a.starts[i + 1] - rule.a.starts[i])}};
  }
};

template <class T>
struct CountKeptEntries {
  DropRule<T> rule;
  Index* counts;
  T* lumped;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const auto row = rule.apply(i, lanes);
    if (!lanes.first()) return;
    counts[i] = row.kept;
    lumped[i] = row.lumped != 0 ? row.lumped / rule.mode[i] : 0;
  }
};

template <class T>
struct CopyKeptEntries {
  DropRule<T> rule;
  const T* lumped;
  const Index* starts;
  Index* column_of;
  T* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const MatrixView<T>& a = rule.a;
    const T own = load(rule.mode + i);
    const T to_diagonal = load(lumped + i);
    const Index end = load(a.starts + i + 1);
    Index k = load(a.starts + i) + lanes.index;
    for (Index place = load(starts + i), stop = load(starts + i + 1); place < stop;
         k += lanes.count) {
      const Index j = load(a.column_of + smaller(k, end - 1));
      const T value = load(a.values + smaller(k, end - 1));
      const int is_kept = int{k < end} & rule.keeps(i, own, j, load(rule.mode + j), value);
      const std::uint32_t kept = lanes.votes(is_kept != 0);
      // A single lane writes without a branch, and a later entry takes the place of one that goes.
      if (lanes.count == 1 || is_kept != 0) {
        const Index to = place + count_set_bits(kept & ((1U << lanes.index) - 1));
        column_of[to] = j;
        values[to] = value + static_cast<T>(j == i) * to_diagonal;
      }
      place += lanes.count == 1 ? is_kept : count_set_bits(kept);
    }
  }
};

}  // namespace yoke
