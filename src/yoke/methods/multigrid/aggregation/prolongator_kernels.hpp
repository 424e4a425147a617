#pragma once

#include <limits>

#include "yoke/methods/multigrid/aggregation/sparse_accumulator.hpp"
#include "yoke/methods/multigrid/aggregation/strength_kernels.hpp"
#include "yoke/methods/multigrid/small_dense.hpp"

namespace yoke {

inline constexpr int most_aggregates_per_node = 4;

struct LocaliseAggregates {
  const GlobalIndex* global;
  LocalNumbering numbering;
  Index* local;
  YOKE_KERNEL void operator()(Index i) const { local[i] = numbering.local(global[i]); }
};

/// One row of the smoothed prolongator, padded to `most_aggregates_per_node` places in ascending
/// order. It keeps the node's own aggregate and the heaviest others, scaled to the full row's sum.
template <class T>
struct SmoothScalarRow {
  StrengthView<T> strength;
  const Index* aggregate_of;
  T threshold;
  T omega;
  Index* counts;
  Index* columns;
  T* values;

  YOKE_KERNEL void operator()(Index i) const {
    counts[i] = 0;
    if (aggregate_of[i] < 0) return;
    SparseAccumulator<Index, T> sums;
    sums.add(aggregate_of[i], 0);
    const T least = threshold * strength.summarise_row(i, Lanes{}).strongest;
    T strong = 0;
    T lumped = 0;
    T aggregated = 0;
    strength.for_each_connection(i, Lanes{}, [&](Index j, T connection) {
      if (connection <= 0 || connection < least) {
        lumped -= connection;
        return;
      }
      strong += connection;
      if (aggregate_of[j] < 0) return;
      aggregated += connection;
      sums.add(aggregate_of[j], connection);
    });
    const T step = strong > 0 ? omega / larger(lumped, strong) : 0;

    // Loops of a fixed length spare a CPU mispredicted branches. Unused places sort last.
    constexpr int places = most_aggregates_per_node;
    const int kept = smaller(sums.count, places);
    for (int k = 1; k < places && sums.count > places; ++k) sums.swap(k, sums.heaviest(k));
    for (int k = 0; k < places - 1; ++k) {
      sums.keys[kept + k] = std::numeric_limits<Index>::max();
      sums.weights[kept + k] = 0;
    }
    T weights[places];
    T sum = 0;
    for (int k = 0; k < places; ++k) {
      weights[k] = step * sums.weights[k] + (k == 0 ? 1 - omega : 0);
      sum += weights[k];
    }
    const T factor = strength.mode(i) * (1 - omega + step * aggregated) / sum;
    for (int k = 0; k < places; ++k) {
      int rank = 0;
      for (int other = 0; other < places; ++other) rank += int{sums.keys[other] < sums.keys[k]};
      columns[GlobalIndex{i} * places + rank] = sums.keys[k];
      values[GlobalIndex{i} * places + rank] = factor * weights[k];
    }
    counts[i] = kept;
  }
};

template <class T>
struct CompressRows {
  const Index* padded_columns;
  const T* padded_values;
  const Index* starts;
  Index* columns;
  T* values;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const Index start = starts[i];
    const Index count = starts[i + 1] - start;
    for (Index k = lanes.index; k < count; k += lanes.count) {
      columns[start + k] = padded_columns[GlobalIndex{i} * most_aggregates_per_node + k];
      values[start + k] = padded_values[GlobalIndex{i} * most_aggregates_per_node + k];
    }
  }
};

/// A matrix with a one for each node, in its aggregate's column. A first pass, without `columns`,
/// counts the entries.
template <class T>
struct ListMembership {
  const Index* aggregate_of;
  Index* starts;
  Index* columns = nullptr;
  T* values = nullptr;

  YOKE_KERNEL void operator()(Index i) const {
    if (columns == nullptr) {
      starts[i] = aggregate_of[i] >= 0 ? 1 : 0;
    } else if (aggregate_of[i] >= 0) {
      columns[starts[i]] = aggregate_of[i];
      values[starts[i]] = 1;
    }
  }
};

template <class T>
struct ModesView {
  int count = 0;
  T* of[largest_block] = {};
};

template <class Number, class Vectors>
ModesView<Number> modes_view(Vectors& modes, int part) {
  ModesView<Number> view;
  for (auto& mode : modes) view.of[view.count++] = mode[part];
  return view;
}

/// A mode depends on the others if no more than this share of its square is outside their span.
template <class T>
inline constexpr double dependence_tolerance = sizeof(T) == sizeof(float) ? 1e-10 : 1e-12;

/// Adds a node's rows of the modes to the upper triangle of their Gram matrix.
template <class T>
YOKE_KERNEL void add_to_gram(const ModesView<const T>& modes, Index node, int unknowns,
                             double* gram) {
  const int n = modes.count;
  for (int u = 0; u < unknowns; ++u) {
    double row[largest_block];
    for (int m = 0; m < n; ++m) row[m] = modes.of[m][node * unknowns + u];
    for (int r = 0; r < n; ++r) {
      for (int c = r; c < n; ++c) gram[r * n + c] += row[r] * row[c];
    }
  }
}

/// The Cholesky QR factorisation of an aggregate's rows of the modes. R is the coarse modes, and Q,
/// which is the fine modes times the inverse of R, is the tentative prolongator.
template <class T>
struct OrthonormaliseModes {
  MatrixView<T> members;
  int unknowns;
  ModesView<const T> fine;
  ModesView<T> coarse;
  double* inverses;

  YOKE_KERNEL void operator()(Index aggregate) const {
    const int n = fine.count;
    double gram[largest_square] = {};
    for (Index k = members.starts[aggregate]; k < members.starts[aggregate + 1]; ++k)
      add_to_gram(fine, members.column_of[k], unknowns, gram);
    factor_and_invert(n, gram, inverses + GlobalIndex{aggregate} * n * n, dependence_tolerance<T>);
    for (int v = 0; v < n * n; ++v)
      coarse.of[v % n][aggregate * n + v / n] = static_cast<T>(gram[v]);
  }
};

/// One scalar row of the smoothed prolongator, on the pattern of `nodal`. What falls to other
/// aggregates is shared among these in proportion to that matrix's values, so the modes are kept.
template <class T>
struct SmoothBlockRow {
  MatrixView<T> a;
  MatrixView<T> nodal;
  const Index* aggregate_of;
  ModesView<const T> modes;
  const double* inverses;
  double weight;
  T* values;

  YOKE_KERNEL void operator()(Index row) const {
    const int size = a.block_rows;
    const int n = modes.count;
    const Index i = row / size;
    const Index first = nodal.starts[i];
    const int kept = nodal.starts[i + 1] - first;
    if (kept == 0) return;
    double sums[most_aggregates_per_node + 1][largest_block] = {};
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index j = a.column_of[k];
      if (aggregate_of[j] < 0) continue;
      int place = 0;
      while (place < kept && nodal.column_of[first + place] != aggregate_of[j]) ++place;
      const T* entries = a.block(k) + row % size * size;
      YOKE_UNROLL
      for (int m = 0; m < largest_block; ++m) {
        if (m >= n) break;
        double sum = 0;
        for (int c = 0; c < size; ++c) sum += double{entries[c]} * modes.of[m][j * size + c];
        sums[place][m] += (j == i ? modes.of[m][row] : 0) - weight * sum;
      }
    }
    double total = 0;
    for (int place = 0; place < kept; ++place) total += nodal.values[first + place];
    for (int place = 0; place < kept; ++place) {
      const double share = nodal.values[first + place] / total;
      const double* inverse = inverses + GlobalIndex{nodal.column_of[first + place]} * n * n;
      T* out = values + (GlobalIndex{first + place} * size + row % size) * n;
      for (int c = 0; c < n; ++c) {
        double sum = 0;
        for (int m = 0; m <= c; ++m)
          sum += (sums[place][m] + share * sums[kept][m]) * inverse[m * n + c];
        out[c] = static_cast<T>(sum);
      }
    }
  }
};

}  // namespace yoke
