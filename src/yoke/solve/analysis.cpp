#include "yoke/solve/analysis.hpp"

#include <algorithm>

#include "yoke/solve/solve_kernels.hpp"

namespace yoke {

Analysis analyse(const Matrix<double>& a) {
  const Layout& rows = *a.scalar_rows();
  Analysis found;
  found.row_scales = Vector<double>(a.scalar_rows());
  Vector<double> roots(a.scalar_rows());
  const auto survey = total_over_scalar_rows(a, 8, [&]<class Rows>(int p, Rows part) {
    return SurveyRows<Rows>{part, found.row_scales[p], roots[p]};
  });
  found.positive_diagonals = static_cast<GlobalIndex>(survey[Survey::positive]);
  found.negative_diagonals = static_cast<GlobalIndex>(survey[Survey::negative]);
  found.zero_diagonals = rows.total() - found.positive_diagonals - found.negative_diagonals;
  found.annuls_constants = survey[Survey::unbalanced] == 0;
  found.largest_row = survey[Survey::largest];
  found.smallest_row = found.largest_row > 0 ? 1 / survey[Survey::inverse_smallest] : 0;

  const ExchangePtr columns =
      a.block_rows() == 1 ? a.columns() : a.columns()->widened(a.block_rows());
  columns->update(roots);
  const Totals<4> probe = total_over_scalar_rows(a, 4, [&]<class Rows>(int p, Rows part) {
    return ProbeSymmetry<Rows>{part, columns->numbering(p), roots[p]};
  });
  // Assembly and printing leave the two triangles a little apart.
  const double rounding = 1e-12 * std::sqrt(probe[Probe::squares]);
  const auto cancels = [&](double sum) {
    return std::fabs(sum) <= rounding && std::isfinite(rounding);
  };
  found.symmetric = cancels(probe[Probe::plain]);
  found.complex_symmetric = !found.symmetric && cancels(probe[Probe::conjugated]);
  // Fixed walls make some rows look so.
  found.may_mix_units =
      4 * std::max(survey[Survey::outweighed], probe[Probe::towering]) > rows.total();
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

  analysis.complex_symmetric = false;

  fill(analysis.row_scales, 1);
  if (!analysis.annuls_constants) return;
  fill(v, 1);
  function.apply(v, av);
  analysis.annuls_constants = norm(av) <= rounding_share * size;
}

}  // namespace yoke
