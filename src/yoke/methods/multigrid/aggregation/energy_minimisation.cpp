#include "yoke/methods/multigrid/aggregation/energy_minimisation.hpp"

#include "yoke/methods/multigrid/aggregation/energy_minimisation_kernels.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/sparse/distribution/overlap.hpp"

namespace yoke {

void minimise_energy(Prolongator<double>& prolongator, const Matrix<double>& a,
                     double spectral_bound, int steps) {
  Matrix<double>& p = prolongator.matrix;
  const int count = p.block_columns();
  const auto coarse = [&](int part) {
    return modes_view<const double>(prolongator.coarse_modes, part);
  };
  for (const Vector<double>& mode : prolongator.coarse_modes) p.columns()->update(mode);
  Vector<double> inverses(a.rows()->widened(count * count));
  for_each_row(
      *a.rows(),
      [&](int part) {
        return FactorConstraints{p[part], coarse(part), inverses[part]};
      },
      32);

  // Unlike conjugate gradients, Chebyshev's iteration needs no sums over the parts.
  const Chebyshev shape{steps, spectral_bound / 20, spectral_bound};
  auto previous = p.entry_buffers<double>(p.block_values());
  for (const ChebyshevStep step : steps_of(shape)) {
    const Matrix<double> whole = with_ghost_rows(p, *a.columns());
    const auto lower = [&]<int Count>() {
      for_each_row(
          *a.scalar_rows(),
          [&](int part) {
            return LowerEnergy<Count>{
                a[part],        p[part],   whole[part],   coarse(part),
                inverses[part], step.size, step.momentum, previous[part].data()};
          },
          32);
    };
    if (count == 4) {
      lower.operator()<4>();
    } else if (count == 6) {
      lower.operator()<6>();
    } else {
      lower.operator()<0>();
    }
    for (int part = 0; part < p.parts(); ++part) p.exchange_values(part, previous[part]);
  }
}

}  // namespace yoke
