#include "yoke/methods/direct/analysis.hpp"

#include <cmath>

#include "yoke/core/error.hpp"
#include "yoke/methods/direct/cudss_factors.hpp"
#include "yoke/methods/direct/factor_analysis.hpp"
#include "yoke/methods/direct/mumps_factors.hpp"

namespace yoke {
namespace {

/// The first rank factors, so its forecast holds for all.
double of_first_rank(const Layout& rows, double seconds) {
  return rows.ranks().max(rows.ranks().is_first() ? seconds : 0);
}

}  // namespace

FactorCost analyse_factors(const Matrix<double>& scalars, const MatrixInfo& info) {
  const FactorCost impossible{HUGE_VAL, HUGE_VAL, HUGE_VAL, false};
  try {
    return FactorAnalysis::of(scalars, info.profile().symmetric, info)->cost();
  } catch (const ResourceError&) {
    return impossible;
  } catch (const MethodError&) {
    return impossible;
  }
}

double ordering_seconds(const Layout& rows, double entries) {
  const auto size = static_cast<double>(rows.total());
  return of_first_rank(rows, part_for_cudss(rows, entries) ? cudss_ordering_seconds(size, entries)
                                                           : mumps_ordering_seconds(size, entries));
}

double factor_seconds(const Layout& rows, double flops, double factor_entries) {
  const auto size = static_cast<double>(rows.total());
  // Few matrices have under five entries a row, or fill up a hundred times.
  const bool is_on_gpu = part_for_cudss(rows, std::max(5 * size, factor_entries / 100)).has_value();
  return of_first_rank(
      rows, is_on_gpu ? cudss_factor_seconds(flops, factor_entries)
                      : mumps_factor_seconds(size, flops, factor_entries, rows.ranks().size()));
}

}  // namespace yoke
