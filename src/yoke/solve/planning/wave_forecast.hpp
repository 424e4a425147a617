#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

class SystemProfile;

/// Collective: about the share of a scalar matrix's eigenvalues that are next to zero. It is the
/// share of a random vector's energy that some sweeps of l1 Jacobi leave.
double share_of_small_eigenvalues(const Matrix<double>& a);

/// Collective: the iterations that MINRES with multigrid is expected to take on a wave equation.
double wave_iterations(const SystemProfile& profile);

}  // namespace yoke
