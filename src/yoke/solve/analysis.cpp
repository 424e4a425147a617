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

}  // namespace yoke
