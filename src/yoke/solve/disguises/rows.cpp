#include "yoke/solve/disguises/rows.hpp"

#include "yoke/solve/disguises/rearrangement_kernels.hpp"
#include "yoke/solve/disguises/rows_kernels.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

constexpr int most_matching_rounds = 30;
// The matching of a matrix that has a strong diagonal in some order is nearly done in one round.
// That of a saddle point is not, and would spoil its structure.
constexpr double most_first_unmatched = 0.1;

}  // namespace

/// By deferred acceptance: Gale and Shapley, "College admissions and the stability of marriage".
/// That gives the greedy matching by size, which finds the diagonal of any definite matrix, and of
/// any matrix whose rows are largest there. The direct solver has a full matching for the others.
std::optional<Rearrangement> match_rows_to_columns(const SystemProfile& profile) {
  if (profile.matrix.symmetric || profile.matrix.complex_symmetric ||
      !profile.matrix.lacks_diagonal() || profile.problem.matrix.block_rows() > 1) {
    return std::nullopt;
  }
  const Matrix<double>& a = profile.problem.matrix;
  const LayoutPtr& rows = a.rows();
  Vector<double> held(rows);
  Vector<double> holder(rows);
  Vector<double> column_of(rows);
  Vector<double> sizes(rows);
  fill(held, 0);
  fill(holder, -1);
  for (int round = 0; round < most_matching_rounds; ++round) {
    a.columns()->update(held);
    a.columns()->update(holder);
    const auto counts = total_over_rows(*rows, [&](int p) {
      return ProposeToColumn{a[p],    a.columns()->numbering(p), held[p], holder[p], column_of[p],
                             sizes[p]};
    });
    // A constraint with no diagonal would displace a row that has one.
    if (counts[0] > 0 || counts[1] > 1.5 * profile.matrix.zero_diagonals) break;
    const Matrix<double> proposals = transpose(one_entry_a_row(column_of, sizes, rows));
    const double unmatched = total_over_rows(*rows, [&](int p) {
      return AcceptProposal{proposals[p], proposals.columns()->numbering(p), held[p], holder[p]};
    })[0];
    if (unmatched > most_first_unmatched * rows->total()) break;
    if (unmatched > 0) continue;
    fill(sizes, 1);
    return Rearrangement{.equations = one_entry_a_row(holder, sizes, rows),
                         .block_size = profile.problem.block_size,
                         .description = "its equations were in another order than its unknowns"};
  }
  return std::nullopt;
}

std::optional<Rearrangement> unify_row_signs(const SystemProfile& profile) {
  if (profile.matrix.zero_diagonals > 0 || profile.matrix.diagonal_has_one_sign() ||
      profile.problem.matrix.block_rows() > 1) {
    return std::nullopt;
  }
  const Matrix<double>& a = profile.problem.matrix;
  const LayoutPtr& rows = a.rows();
  Vector<double> signs(rows);
  for_each_row(*rows, [&](int p) { return SignOfDiagonal{a[p], signs[p]}; });
  if (!profile_matrix(scale<double>(signs, a, {})).symmetric) return std::nullopt;
  Vector<double> numbers(rows);
  for_each_row(*rows, [&](int p) { return NumberRows{rows->first(p), numbers[p]}; });
  return Rearrangement{.equations = one_entry_a_row(numbers, signs, rows),
                       .block_size = profile.problem.block_size,
                       .description = "some of its equations were negated"};
}

}  // namespace yoke
