#include "yoke/solve/planning/wave_forecast.hpp"

#include <cmath>

#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/weights.hpp"
#include "yoke/solve/system_profile.hpp"

namespace yoke {
namespace {

// Plain sweeps, since a Chebyshev polynomial would magnify the few negative eigenvalues.
constexpr Chebyshev jacobi_sweeps{16, 1, 1};
// A curl-curl matrix annuls all gradients, which on hexahedra are a third of its space. Nodal
// elements seem to have as much only at a high order on very flat cells, or with a strong
// perfectly matched layer, where the sweeps diverge. MINRES fails on those too.
constexpr double least_share_of_gradients = 0.25;

constexpr double iterations_if_definite = 50;
constexpr double iterations_an_eigenvalue = 5;
// No coarse level holds the gradients, so multigrid hardly helps.
constexpr double iterations_with_gradients = 10000;

}  // namespace

double share_of_small_eigenvalues(const Matrix<double>& a) {
  Vector<double> noise(a.rows());
  fill_with_noise(noise);
  const double before = norm(noise);
  Polynomial<double>(make_operator(a), jacobi_sweeps, inverse_row_sums(a)).damp(noise);
  return std::pow(norm(noise) / before, 2);
}

// MINRES takes a few for each negative eigenvalue. By Weyl's law a cube of n cells has
// n (kh)³ / 6π² of those, and a plane has more. The shift of a row is (kh)² / 6 of its diagonal.
double wave_iterations(const SystemProfile& profile) {
  const auto rows = static_cast<double>(profile.problem.matrix.scalar_rows()->total());
  const double eigenvalues = rows * std::pow(6 * profile.matrix.mean_shift, 1.5) / 59;
  const double iterations = iterations_if_definite + iterations_an_eigenvalue * eigenvalues;
  if (iterations >= iterations_with_gradients || profile.matrix.looks_like_diffusion())
    return iterations;
  const bool has_gradients =
      share_of_small_eigenvalues(profile.scalars()) > least_share_of_gradients;
  return has_gradients ? iterations_with_gradients : iterations;
}

}  // namespace yoke
