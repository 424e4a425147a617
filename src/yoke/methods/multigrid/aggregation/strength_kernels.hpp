#pragma once

#include "yoke/methods/multigrid/aggregation/strength.hpp"
#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

/// A row whose other entries add up to no more than this share of its diagonal is left to the
/// smoother, as in Notay, "An aggregation-based algebraic multigrid method".
inline constexpr float dominated_share = 0.2F;

template <class T>
struct StrengthView {
  MatrixView<T> a;
  const T* modes;

  [[nodiscard]] YOKE_KERNEL T mode(Index j) const { return modes != nullptr ? load(modes + j) : 1; }

  struct Row {
    T diagonal = 0;
    T strongest = 0;
    T total = 0;  // Of the absolute values off the diagonal.
    [[nodiscard]] YOKE_KERNEL bool is_dominant() const {
      return total <= dominated_share * diagonal;
    }
  };

  /// Calls visit(j, strength) for the whole row. The diagonal's strength is negative.
  template <class Visit>
  YOKE_KERNEL void for_each_connection(Index i, Lanes lanes, Visit visit) const {
    const T own = mode(i);
    for_each_entry(a, i, lanes, [&](Index j, T value) { visit(j, -value * (own * mode(j))); });
  }

  [[nodiscard]] YOKE_KERNEL Row summarise_row(Index i, Lanes lanes) const {
    Row row;
    for_each_connection(i, lanes, [&](Index j, T strength) {
      row.diagonal -= j == i ? strength : 0;
      row.total += j == i ? 0 : std::fabs(strength);
      row.strongest = larger(row.strongest, strength);
    });
    return {lanes.sum(row.diagonal), lanes.max(row.strongest), lanes.sum(row.total)};
  }
};

/// The halo exchange of the mode.
template <class T>
void update_ghosts(const StrengthMatrix<T>& strength) {
  if (strength.mode != nullptr) strength.matrix.columns()->update(*strength.mode);
}

template <class T>
StrengthView<T> view_of(const StrengthMatrix<T>& strength, int part) {
  return {strength.matrix[part], strength.mode != nullptr ? (*strength.mode)[part] : nullptr};
}

template <class T>
struct BlockNorms {
  MatrixView<T> a;
  T* norms;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      T sum = 0;
      for (int v = 0; v < a.block_values(); ++v) sum += a.block(k)[v] * a.block(k)[v];
      norms[k] = a.column_of[k] == i ? std::sqrt(sum) : -std::sqrt(sum);
    }
  }
};

template <class T>
struct SymmetriseStrength {
  StrengthView<T> forward;
  StrengthView<T> backward;
  LocalNumbering forward_columns;
  LocalNumbering backward_columns;
  T* mean;

  YOKE_KERNEL void operator()(Index i, Lanes lanes) const {
    const MatrixView<T>& a = forward.a;
    // Other rows' connections to a Dirichlet row must not draw it into an aggregate.
    const bool dominant = forward.summarise_row(i, lanes).is_dominant();
    for (Index k = a.starts[i] + lanes.index; k < a.starts[i + 1]; k += lanes.count) {
      const Index j = a.column_of[k];
      const Index back_j = backward_columns.local(forward_columns.global(j));
      const Index back = backward.a.find(i, back_j);
      T sum = backward.mode(i) * a.values[k] * forward.mode(j);
      if (back >= 0) sum += backward.mode(back_j) * backward.a.values[back] * forward.mode(i);
      mean[k] = dominant ? 0 : sum / 2;
    }
  }
};

}  // namespace yoke
