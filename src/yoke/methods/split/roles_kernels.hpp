#pragma once

#include <array>

#include "yoke/methods/split/role.hpp"
#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

YOKE_KERNEL double one_if(bool is_so) { return is_so ? 1 : 0; }

YOKE_KERNEL double entry_at(const MatrixView<double>& a, Index i, Index j) {
  const Index k = a.find(i, j);
  return k >= 0 ? a.values[k] : 0;
}

/// Returns how many rows are longer than `limit`, the inverse of the least such length, and the
/// greatest length of the others.
struct CountLongRows {
  const Index* starts;
  double limit;

  YOKE_KERNEL Totals<1, 2> operator()(Index i) const {
    const double length = starts[i + 1] - starts[i];
    return length > limit ? Totals<1, 2>{{1, 1 / length, 0}} : Totals<1, 2>{{0, 0, length}};
  }
};

/// Stores the diagonal, and marks each row as dense, fixed or primal. `suspects` get the same
/// marks, but a constraint's where the diagonal is negligible.
struct ReadPivots {
  enum Total {
    positive,
    negative,
    zero,
    negligible,
    outweighed
  };  // Of the primal rows' diagonals.
  // A penalty this much larger than the rest of its row is a Dirichlet condition.
  static constexpr double least_penalty = 1e14;
  // A diagonal below this share of its row may be a regularised or rounded zero.
  static constexpr double negligible_share = 1e-6;
  MatrixView<double> a;
  Index longest_sparse;
  RowRole* roles;
  RowRole* suspects;
  double* pivots;

  YOKE_KERNEL Totals<5> operator()(Index i, Lanes lanes) const {
    const bool is_dense = a.starts[i + 1] - a.starts[i] > longest_sparse;
    const RowSizes<double> row = is_dense ? RowSizes<double>{} : sizes_of_row(a, i, lanes);
    if (!lanes.first()) return {};
    const double size = std::fabs(row.diagonal);
    pivots[i] = row.diagonal;
    if (least_penalty * (row.absolute_sum - size) <= size) {
      roles[i] = suspects[i] = is_dense ? RowRole::dense : RowRole::fixed;
      return {};
    }
    const bool is_negligible = size <= negligible_share * row.absolute_sum;
    roles[i] = RowRole::primal;
    suspects[i] = is_negligible ? RowRole::constraint : RowRole::primal;
    return {{one_if(row.diagonal > 0), one_if(row.diagonal < 0), one_if(size == 0),
             one_if(is_negligible), one_if(row.absolute_sum > 2.001 * size)}};
  }
};

/// Makes a constraint of each primal row whose diagonal lacks the sign `sign`, or is negligible
/// also beside what eliminating the primal rows would add to it. That of a row of A never is,
/// however small its units are.
struct MarkByDiagonal {
  MatrixView<double> a;
  MatrixView<double> overlap;
  const RowRole* suspects;
  const double* pivots;
  double sign;
  RowRole* roles;

  YOKE_KERNEL void operator()(Index i) const {
    if (roles[i] != RowRole::primal) return;
    const double pivot = sign * pivots[i];
    double added = 0;
    const bool is_in_doubt = pivot > 0 && suspects[i] == RowRole::constraint;
    for (Index k = a.starts[i]; is_in_doubt && k < a.starts[i + 1]; ++k) {
      const Index j = a.column_of[k];
      if (suspects[j] != RowRole::primal || sign * pivots[j] <= 0) continue;
      added += std::fabs(a.values[k] * (entry_at(overlap, j, i) / pivots[j]));
    }
    if (pivot <= 1e-3 * added) roles[i] = RowRole::constraint;
  }
};

/// Returns how many rows of a field are not fixed, how many of those are marked as constraints, and
/// the largest number of any field.
struct SurveyGivenField {
  const double* fields;
  double field;
  const RowRole* roles;

  YOKE_KERNEL Totals<2, 1> operator()(Index i) const {
    const bool is_member =
        fields[i] == field && roles[i] != RowRole::fixed && roles[i] != RowRole::dense;
    return {{one_if(is_member), one_if(is_member && roles[i] == RowRole::constraint), fields[i]}};
  }
};

struct MarkFields {
  static constexpr int most_fields = 256;
  const double* fields;
  std::array<bool, most_fields> is_of_constraints;
  RowRole* roles;

  YOKE_KERNEL void operator()(Index i) const {
    if (roles[i] == RowRole::fixed || roles[i] == RowRole::dense) return;
    const bool is_constraint = is_of_constraints[static_cast<int>(fields[i])];
    roles[i] = is_constraint ? RowRole::constraint : RowRole::primal;
  }
};

/// In [A Bᵀ; -B C] all diagonals have one sign, and only the skew-symmetric pairs of entries show
/// which rows are of different fields.
struct SkewPairs {
  MatrixView<double> a;
  MatrixView<double> overlap;
  const RowRole* roles;

  [[nodiscard]] YOKE_KERNEL bool couples(Index i, Index k) const {
    const Index j = a.column_of[k];
    return j != i && a.values[k] != 0 && roles[j] != RowRole::fixed && roles[j] != RowRole::dense;
  }
  [[nodiscard]] YOKE_KERNEL bool is_skew(Index i, Index k) const {
    const double value = a.values[k];
    return couples(i, k) &&
           std::fabs(value + entry_at(overlap, a.column_of[k], i)) <= 1e-6 * std::fabs(value);
  }
  /// How many such pairs a row has.
  [[nodiscard]] YOKE_KERNEL int degree(Index i) const {
    int count = 0;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) count += int{is_skew(i, k)};
    return count;
  }
};

/// Returns how many of a sample of rows have a skew-symmetric pair, and how many of those have
/// another number of such pairs than their partner has. Two fields of the same size, such as real
/// and imaginary parts, have few of the latter.
struct SampleSkewPairs {
  static constexpr Index samples = 512;
  SkewPairs pairs;
  Index rows;

  YOKE_KERNEL Totals<2> operator()(Index item) const {
    const auto i = static_cast<Index>(hash_of(item) % rows);
    if (pairs.roles[i] != RowRole::primal) return {};
    for (Index k = pairs.a.starts[i]; k < pairs.a.starts[i + 1]; ++k) {
      if (!pairs.is_skew(i, k)) continue;
      const Index j = pairs.a.column_of[k];
      return {{1, one_if(j >= rows || pairs.degree(i) != pairs.degree(j))}};
    }
    return {};
  }
};

struct CountSkewPairs {
  SkewPairs pairs;
  Index* degrees;

  YOKE_KERNEL void operator()(Index i) const {
    degrees[i] = pairs.roles[i] == RowRole::primal ? pairs.degree(i) : 0;
  }
};

/// A first guess: the constraints are fewer, so each has more partners than its partners have.
struct GuessByDegree {
  SkewPairs pairs;
  const Index* degrees;
  RowRole* guesses;

  YOKE_KERNEL void operator()(Index i) const {
    Index lead = 0;
    for (Index k = pairs.a.starts[i]; degrees[i] > 0 && k < pairs.a.starts[i + 1]; ++k) {
      if (pairs.is_skew(i, k)) lead += degrees[i] - degrees[pairs.a.column_of[k]];
    }
    guesses[i] = lead > 0 ? RowRole::constraint : pairs.roles[i];
  }
};

/// Each neighbour votes for the other role across a skew-symmetric pair, and else for its own.
/// Returns how many rows changed, how many are constraints, and how many had votes on both sides.
struct VoteOnRoles {
  SkewPairs pairs;
  RowRole* next;

  YOKE_KERNEL Totals<3> operator()(Index i) const {
    const RowRole own = next[i] = pairs.roles[i];
    if (own == RowRole::fixed || own == RowRole::dense) return {};
    int votes = 0;
    int for_constraint = 0;
    for (Index k = pairs.a.starts[i]; k < pairs.a.starts[i + 1]; ++k) {
      if (!pairs.couples(i, k)) continue;
      const bool is_constraint = pairs.roles[pairs.a.column_of[k]] == RowRole::constraint;
      ++votes;
      for_constraint += int{is_constraint != pairs.is_skew(i, k)};
    }
    if (2 * for_constraint != votes) {
      next[i] = 2 * for_constraint > votes ? RowRole::constraint : RowRole::primal;
    }
    return {{one_if(next[i] != own), one_if(next[i] == RowRole::constraint),
             one_if(for_constraint > 0 && for_constraint < votes)}};
  }
};

/// Subtracts the diagonal of B diag(A)⁻¹ Bᵀ from the pivots of the constraints.
struct EliminateFromPivots {
  enum Total { primal, constraints, fixed, definite, singular };
  MatrixView<double> a;
  MatrixView<double> overlap;
  const RowRole* roles;
  double* pivots;

  YOKE_KERNEL Totals<5> operator()(Index i, Lanes lanes) const {
    if (roles[i] != RowRole::constraint) {
      const bool is_primal = lanes.first() && roles[i] == RowRole::primal;
      return {{one_if(is_primal), 0, one_if(lanes.first() && roles[i] == RowRole::fixed), 0,
               one_if(is_primal && pivots[i] == 0)}};
    }
    double sum = 0;
    double size = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      size = larger(size, std::fabs(value));
      if (roles[j] == RowRole::primal) sum += value * (entry_at(overlap, j, i) / pivots[j]);
    });
    sum = lanes.sum(sum);
    size = lanes.max(size);
    if (!lanes.first()) return {};
    // Rounding or a careless regularisation may have left a small diagonal of either sign.
    const bool is_definite = sum != 0 && pivots[i] / sum < 0.1;
    pivots[i] = pivots[i] != sum ? pivots[i] - sum : -size;
    return {{0, 1, 0, one_if(is_definite), 0}};
  }
};

struct InvertPivots {
  const RowRole* roles;
  RowRole role;
  const double* pivots;
  double* inverses;

  YOKE_KERNEL void operator()(Index i) const {
    inverses[i] = roles[i] == role && pivots[i] != 0 ? 1 / pivots[i] : 0;
  }
};

struct FillSymmetrisingSigns {
  const RowRole* roles;
  const double* pivots;
  double* signs;

  YOKE_KERNEL void operator()(Index i) const {
    signs[i] = (pivots[i] < 0) == (roles[i] == RowRole::constraint) ? 1 : -1;
  }
};

}  // namespace yoke
