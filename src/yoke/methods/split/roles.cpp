#include "yoke/methods/split/roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "yoke/core/error.hpp"
#include "yoke/methods/split/roles_kernels.hpp"
#include "yoke/sparse/distribution/overlap.hpp"

namespace yoke {
namespace {

// A dense row is longer than all others by this factor, which the hubs of a scale-free graph are
// not.
constexpr double least_gap_in_length = 3;
constexpr int most_votes = 10;

/// Makes constraints of the fields in which most rows are marked as such, or if there are none, and
/// no border either, of the last field.
void mark_given_fields(const Vector<double>& fields, bool has_border, RowRoles& roles) {
  const Layout& rows = *roles.of_row.layout();
  std::array<bool, MarkFields::most_fields> is_marked{};
  std::vector<int> present;
  double highest = 0;
  for (int field = 0; field <= highest; ++field) {
    const Totals<2, 1> found = total_over_rows(rows, [&](int p) {
      return SurveyGivenField{fields[p], 1.0 * field, roles.of_row[p]};
    });
    highest = found[2];
    if (found[0] > 0) present.push_back(field);
    is_marked.at(field) = 2 * found[1] > found[0];
  }
  const auto marked = std::ranges::count(is_marked, true);
  if (marked > 0 && marked == std::ssize(present)) {
    throw MethodError(
        "most of the diagonal of every given field is zero, so none can be the primal block");
  }
  if (marked == 0 && !has_border && present.size() > 1) is_marked[present.back()] = true;
  for_each_row(rows, [&](int p) { return MarkFields{fields[p], is_marked, roles.of_row[p]}; });
}

/// Finds the constraints of [A Bᵀ; -B C], and returns false if the matrix has no such form.
bool mark_by_skew_pairs(const Matrix<double>& a, RowRoles& roles) {
  const Layout& rows = *a.rows();
  const auto pairs = [&](int p, const Vector<RowRole>& of_row) {
    return SkewPairs{a[p], roles.overlap[p], of_row[p]};
  };
  a.columns()->update(roles.of_row);
  Totals<2> sample;
  for (int p = 0; p < rows.parts(); ++p) {
    if (rows.rows(p) == 0) continue;
    sample.add(reduce_to_host(rows.device(p), SampleSkewPairs::samples,
                              SampleSkewPairs{pairs(p, roles.of_row), rows.rows(p)}));
  }
  rows.ranks().reduce(sample.value, 2);
  if (2 * sample[1] <= sample[0]) return false;

  Vector<Index> degrees(a.rows());
  for_each_row(rows, [&](int p) { return CountSkewPairs{pairs(p, roles.of_row), degrees[p]}; });
  a.columns()->update(degrees);
  Vector<RowRole> guesses(a.rows());
  Vector<RowRole> next(a.rows());
  for_each_row(rows, [&](int p) {
    return GuessByDegree{pairs(p, roles.of_row), degrees[p], guesses[p]};
  });
  const auto total = static_cast<double>(rows.total());
  for (int round = 0; round < most_votes; ++round) {
    a.columns()->update(guesses);
    const Totals<3> found = total_over_rows(rows, [&](int p) {
      return VoteOnRoles{pairs(p, guesses), next[p]};
    });
    std::swap(guesses, next);
    // Only the rows near a boundary should be in doubt.
    if (found[1] == 0 || (round > 1 && found[2] > 0.5 * total)) return false;
    if (found[0] > 0) continue;
    if (found[2] > 0.05 * found[1] || found[1] > 0.45 * total) return false;
    roles.of_row = std::move(guesses);
    return true;
  }
  return false;
}

}  // namespace

Vector<double> RowRoles::inverse_pivots(RowRole role) const {
  Vector<double> inverses(pivots.layout());
  for_each_row(*pivots.layout(), [&](int p) {
    return InvertPivots{of_row[p], role, pivots[p], inverses[p]};
  });
  return inverses;
}

DenseRows find_dense_rows(const Matrix<double>& a) {
  const double mean = static_cast<double>(a.entries()) / static_cast<double>(a.rows()->total());
  for (double limit = 100 + 10 * mean;; limit *= least_gap_in_length) {
    const Totals<1, 2> found = total_over_rows(*a.rows(), [&](int p) {
      return CountLongRows{a[p].starts, limit};
    });
    if (found[0] == 0) return {};
    if (found[0] <= most_border_rows && least_gap_in_length * found[2] * found[1] <= 1) {
      return {static_cast<int>(found[0]), static_cast<Index>(std::round(1 / found[1])),
              static_cast<Index>(found[2])};
    }
  }
}

RowRoles find_roles(const Matrix<double>& a, const MatrixInfo& info, const DenseRows& dense) {
  const Layout& rows = *a.rows();
  RowRoles roles;
  roles.of_row = Vector<RowRole>(a.rows());
  roles.pivots = Vector<double>(a.rows());
  Vector<RowRole> suspects(a.rows());
  const Totals<5> diagonals = total_over_rows(
      rows,
      [&](int p) {
        return ReadPivots{a[p], dense.longest_other, roles.of_row[p], suspects[p], roles.pivots[p]};
      },
      a.lanes());
  const double positive = diagonals[ReadPivots::positive];
  const double negative = diagonals[ReadPivots::negative];
  const bool has_one_sign = diagonals[ReadPivots::zero] == 0 && positive * negative == 0;
  const bool may_have_pairs = has_one_sign && info.fields == nullptr && !info.profile().symmetric &&
                              diagonals[ReadPivots::outweighed] > 0;
  const bool needs_marks =
      !has_one_sign || diagonals[ReadPivots::negligible] > 0 || info.fields != nullptr;
  if (!may_have_pairs && !needs_marks) return roles;

  roles.overlap = with_ghost_rows(a, *a.columns());
  a.columns()->update(roles.pivots);
  if (!may_have_pairs || !mark_by_skew_pairs(a, roles)) {
    if (!needs_marks) return roles;
    a.columns()->update(suspects);
    for_each_row(rows, [&](int p) {
      return MarkByDiagonal{a[p],
                            roles.overlap[p],
                            suspects[p],
                            roles.pivots[p],
                            positive >= negative ? 1.0 : -1.0,
                            roles.of_row[p]};
    });
    if (info.fields != nullptr) mark_given_fields(*info.fields, dense.count > 0, roles);
  }
  a.columns()->update(roles.of_row);
  const Totals<5> counts = total_over_rows(
      rows,
      [&](int p) {
        return EliminateFromPivots{a[p], roles.overlap[p], roles.of_row[p], roles.pivots[p]};
      },
      a.lanes());
  if (counts[EliminateFromPivots::singular] > 0) {
    throw MethodError(fmt::format(
        "the diagonal is zero in {} rows of the given primal fields; give those rows a field of "
        "their own, or give no fields",
        counts[EliminateFromPivots::singular]));
  }
  roles.primal = static_cast<GlobalIndex>(counts[EliminateFromPivots::primal]);
  roles.constraints = static_cast<GlobalIndex>(counts[EliminateFromPivots::constraints]);
  roles.fixed = static_cast<GlobalIndex>(counts[EliminateFromPivots::fixed]);
  roles.definite_constraints = static_cast<GlobalIndex>(counts[EliminateFromPivots::definite]);
  return roles;
}

Vector<double> symmetrising_signs(const Matrix<double>& a, const MatrixInfo& info) {
  const RowRoles roles = find_roles(a, info);
  if (roles.constraints == 0) return {};
  Vector<double> signs(a.rows());
  for_each_row(*a.rows(), [&](int p) {
    return FillSymmetrisingSigns{roles.of_row[p], roles.pivots[p], signs[p]};
  });
  return signs;
}

}  // namespace yoke
