#include "yoke/solve/residual.hpp"

#include "yoke/solve/solve_kernels.hpp"

namespace yoke {

ResidualSize measure_residual(const SystemProfile& profile, const Vector<double>& b,
                              const Vector<double>& x, Vector<double>& r, ResidualUnits units,
                              bool drops_noise) {
  const Matrix<double>& a = profile.problem.matrix;
  const auto weigh = [&](int p) {
    return WeighResidual{profile.matrix.row_scales[p], 1 / units.plain, 1 / units.scaled,
                         drops_noise, r[p]};
  };
  Totals<5> squares;
  if (profile.problem.function) {
    profile.problem.function->residual(b, x, r);
    squares = total_over_rows(*a.scalar_rows(), [&](int p) {
      return MeasureGivenResidual{b[p], x[p], weigh(p)};
    });
  } else {
    a.columns()->update(x);
    squares = total_over_scalar_rows(a, 4, [&]<class Rows>(int p, Rows part) {
      return MeasureResidual<Rows>{part, b[p], x[p], weigh(p)};
    });
  }
  return {{std::sqrt(squares[0]), std::sqrt(squares[1])},
          {std::sqrt(squares[2]), std::sqrt(squares[3])},
          std::sqrt(squares[4])};
}

void accurate_residual(const SystemProfile& profile, const Vector<double>& b,
                       const Vector<double>& x, Vector<double>& r) {
  if (profile.problem.function) return profile.problem.function->residual(b, x, r);
  const Matrix<double>& a = profile.problem.matrix;
  a.columns()->update(x);
  for_each_scalar_row(a, a.lanes(), [&]<class Rows>(int p, Rows part) {
    return CompensatedResidual<Rows>{part, b[p], x[p], r[p]};
  });
}

void imitate_rounding(const SystemProfile& profile, const Vector<double>& x, Vector<double>& r) {
  const Layout& rows = *x.layout();
  if (profile.problem.function) {
    return for_each_row(rows, [&](int p) {
      return ImitateRoundingOfFunction{profile.matrix.row_scales[p], x[p], rows.first(p), r[p]};
    });
  }
  const Matrix<double>& a = profile.problem.matrix;
  a.columns()->update(x);
  for_each_scalar_row(a, a.lanes(), [&]<class Rows>(int p, Rows part) {
    return ImitateRounding<Rows>{part, x[p], rows.first(p), r[p]};
  });
}

}  // namespace yoke
