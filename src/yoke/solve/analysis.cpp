#include "yoke/solve/analysis.hpp"

#include "yoke/solve/solve_kernels.hpp"

namespace yoke {

Analysis analyse(const Matrix<double>& a) {
  const Layout& rows = *a.rows();
  Analysis found;
  found.row_scales = Vector<double>(a.rows());
  Vector<double> roots(a.rows());
  const auto survey = total_over_rows(
      rows,
      [&](int p) {
        return SurveyRows{a[p], found.row_scales[p], roots[p]};
      },
      a.lanes(8));
  found.positive_diagonals = static_cast<GlobalIndex>(survey[SurveyRows::positive]);
  found.negative_diagonals = static_cast<GlobalIndex>(survey[SurveyRows::negative]);
  found.zero_diagonals = rows.total() - found.positive_diagonals - found.negative_diagonals;
  found.annuls_constants = survey[SurveyRows::unbalanced] == 0;
  found.largest_row = survey[SurveyRows::largest];
  found.smallest_row = found.largest_row > 0 ? 1 / survey[SurveyRows::inverse_smallest] : 0;

  a.columns()->update(roots);
  const Totals<2> probe = total_over_rows(
      rows,
      [&](int p) {
        return ProbeSymmetry{a[p], a.columns()->numbering(p), roots[p]};
      },
      a.lanes());
  // Assembly and printing leave the two triangles a little apart.
  found.symmetric = std::fabs(probe[0]) <= 1e-12 * std::sqrt(probe[1]) && std::isfinite(probe[1]);
  return found;
}

void restrict_to_function(Analysis& analysis, MatrixOperator<double>& function) {
  Vector<double> u(function.rows());
  Vector<double> au(function.rows());
  Vector<double> v(function.rows());
  Vector<double> av(function.rows());
  fill_with_noise(u);
  function.apply(u, au);
  apply_diagonal(u, 1, u, v);
  function.apply(v, av);
  const double size = norm(au);
  const double asymmetry = std::fabs(dot_to_host(v, au) - dot_to_host(u, av));
  analysis.symmetric = analysis.symmetric && asymmetry <= 1e-10 * size;

  fill(analysis.row_scales, 1);
  if (!analysis.annuls_constants) return;
  fill(v, 1);
  function.apply(v, av);
  analysis.annuls_constants = norm(av) <= rounding_share * size;
}

}  // namespace yoke
