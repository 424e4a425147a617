#include "yoke/methods/multigrid/diagnosis/adapted_modes.hpp"

#include <algorithm>
#include <cmath>

#include "yoke/methods/krylov/cg.hpp"
#include "yoke/methods/multigrid/modes_kernels.hpp"
#include "yoke/methods/multigrid/surrogate.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/weights.hpp"

namespace yoke {
namespace {

// The slopes of two functions are parallel along whole curves of a plate, and those of three only
// at points.
constexpr int smooth_functions = 3;
constexpr int smoothing_iterations = 6;
constexpr int rescaling_degree = 50;

/// What constants become if the unknowns are in units that differ a little. A roughness of one in a
/// million may outweigh the energy of bending. Relaxing each mode by itself would remove that too,
/// but would make them all alike near a support.
Vector<double> relaxed_constant(const Matrix<double>& a, int degree) {
  Vector<double> ones(a.rows());
  Vector<double> relaxed(a.rows());
  fill(ones, 1);
  fill(relaxed, 1);
  Polynomial<double>(make_operator(a), {degree, 10.0 / (degree * degree), 1}, inverse_row_sums(a))
      .damp(relaxed);
  for_each_row(*a.rows(), [&](int p) { return KeepSign<double>{ones[p], relaxed[p]}; });
  return relaxed;
}

}  // namespace

Modes<double> rescaled_modes(const Matrix<double>& a, const Modes<double>* modes) {
  Vector<double> units = relaxed_constant(a, rescaling_degree);
  Modes<double> rescaled;
  if (modes == nullptr) {
    rescaled.push_back(std::move(units));
    return rescaled;
  }
  for (const Vector<double>& mode : *modes)
    apply_diagonal(units, 1, mode, rescaled.emplace_back(a.rows()));
  return rescaled;
}

Modes<double> bending_modes(const Matrix<double>& a, const AmgOptions& options) {
  const LayoutPtr& rows = a.rows();
  // The shift makes it definite, and damps only what is longer than a square plate is wide.
  const Matrix<double> laplacian = graph_laplacian(a, 1 / static_cast<double>(rows->total()));
  AmgOptions plain;
  plain.storage = options.storage == Storage::full ? Storage::full : Storage::single;
  plain.placer = options.placer;
  const MatrixOperatorPtr<double> product = make_operator(laplacian);
  Cg<double> solver({product,
                     make_amg<double>({laplacian, product, true}, plain),
                     {.max_iterations = smoothing_iterations}});

  Modes<double> modes;
  // What is left of the roughness has an energy as degree⁻³, and bending as rows⁻².
  const double degree = std::pow(static_cast<double>(rows->total()), 2.0 / 3) / 100;
  modes.push_back(relaxed_constant(a, static_cast<int>(std::clamp(degree, 20.0, 400.0))));
  Vector<double> noise(rows);
  Vector<double> smooth(rows);
  for (int k = 0; k < smooth_functions; ++k) {
    for_each_row(*rows, [&](int p) {
      return FillWithNoise<double>{noise[p], k * rows->total() + rows->first(p)};
    });
    // Only the second solve need be accurate, since its residual is the function's curvature.
    solver.preconditioner().apply(noise, smooth);
    solver.apply(smooth, noise);
    modes.emplace_back(rows);
    apply_diagonal(modes[0], 1, noise, modes.back());
  }
  return modes;
}

}  // namespace yoke
