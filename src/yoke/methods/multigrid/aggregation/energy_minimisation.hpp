#pragma once

#include "yoke/methods/multigrid/coarsening.hpp"

namespace yoke {

/// Lowers the energy of the prolongator's columns, the trace of Pᵀ A P, while its pattern and its
/// product with the coarse modes stay as they are. See Mandel, Brezina and Vaněk, "Energy
/// optimization of algebraic multigrid bases". `a` is symmetric, with no eigenvalue above
/// `spectral_bound`.
void minimise_energy(Prolongator<double>& prolongator, const Matrix<double>& a,
                     double spectral_bound, int steps);

}  // namespace yoke
