#include "yoke/methods/multigrid/refresh.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "yoke/methods/multigrid/level_system.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {
namespace {

// Beyond these, old coarse matrices cost more in iterations than new ones do in set-up.
constexpr double most_scalar_mismatch = 0.25;
constexpr double most_block_mismatch = 0.15;
// Beyond this, new transfers are worth their time.
constexpr double most_total_mismatch = 0.6;

/// A least-squares fit of an old coarse matrix to the Galerkin product of a new fine one.
struct GalerkinFit {
  double factor = 1;    // The multiple of the old matrix that comes nearest.
  double mismatch = 0;  // The relative error that this multiple leaves.
  bool is_close = false;

  /// For the coarse-grid correction. One that overshoots harms more than one that falls short.
  [[nodiscard]] double weight() const { return 1 / (factor * (1 + mismatch)); }
};

/// Compares the matrix at `depth` with R A P of the first level, by their products with one vector
/// of noise.
template <class T>
GalerkinFit fit_at(std::span<Level<T>> levels, std::size_t depth) {
  const auto vector_on = [&](std::size_t l) { return Vector<T>(levels[l].smoother->rows()); };
  Vector<T> x = vector_on(depth);
  Vector<T> stored = vector_on(depth);
  fill_with_noise(x);
  levels[depth].smoother->matrix().apply(x, stored);

  for (std::size_t l = depth; l-- > 0;) {
    Vector<T> fine = vector_on(l);
    levels[l].prolong(x, {}, fine);
    x = std::move(fine);
  }
  Vector<T> product = vector_on(0);
  levels[0].smoother->matrix().apply(x, product);
  for (std::size_t l = 0; l < depth; ++l) {
    Vector<T> coarse = vector_on(l + 1);
    levels[l].restrict_to(product, coarse);
    product = std::move(coarse);
  }

  const double cross = dot_to_host(product, stored);
  const double factor = cross / dot_to_host(stored, stored);
  return {factor, std::sqrt(std::fabs(1 - factor * cross / dot_to_host(product, product)))};
}

/// Collective: how the second and the last of `levels` fit the first.
template <class T>
GalerkinFit fit_coarse_levels(std::span<Level<T>> levels, double most_mismatch) {
  GalerkinFit fit = fit_at(levels, 1);
  if (levels.size() > 2 && fit.mismatch < most_mismatch) {
    // A mass term or a boundary condition may change the smoothest vectors alone.
    const GalerkinFit far = fit_at(levels, levels.size() - 1);
    const double offset = 1 - std::min(fit.factor, far.factor) / std::max(fit.factor, far.factor);
    fit.mismatch = std::max(std::hypot(far.mismatch, offset), fit.mismatch);
  }
  fit.is_close = fit.factor > 0 && fit.mismatch < most_mismatch;
  return fit;
}

/// Completes the first of `levels` with these transfers, if the old levels below it still fit.
template <class T, class S>
GalerkinFit try_old_levels(std::span<Level<T>> levels, const Transfers<S>& transfers,
                           bool is_scalar, const AmgOptions& options) {
  Level<T>& level = levels[0];
  const Matrix<T> p = scalars_in<T>(transfers.prolongation);
  const Matrix<T> r = scalars_in<T>(transfers.restriction);
  level.prolongation = make_operator(p);
  level.restriction = make_operator(r);
  const double most_mismatch = is_scalar ? most_scalar_mismatch : most_block_mismatch;
  // Products with rounded levels could not show that the smoothest vectors still fit.
  const GalerkinFit fit = fit_coarse_levels(levels, std::is_same_v<T, S> ? most_mismatch : 0);
  const LevelStorage<T> storage(options, is_scalar, transfers.prolongation);
  level.prolongation = fit.is_close ? storage.store(p) : nullptr;
  level.restriction = fit.is_close ? storage.store(r) : nullptr;
  if (fit.is_close) level.weight = fit.weight();
  return fit;
}

/// Adapts old transfers to the new equilibration of the level above them.
template <class T>
void rescale_transfers(Transfers<T>& transfers, const LevelMatrix<T>& fine) {
  transfers.restriction = scale<T>({}, transfers.restriction, fine.rescaling.rows);
  // The columns of a matrix that is not symmetric are not scaled.
  if (fine.symmetric)
    transfers.prolongation = scale<T>(fine.rescaling.transposed, transfers.prolongation, {});
}

}  // namespace

template <class T, class S>
bool refresh_hierarchy(Hierarchy<T, S>& hierarchy, LevelMatrix<S> finest,
                       const AmgOptions& options) {
  LevelMatrix<S> current = std::move(finest);
  for (std::span<Level<T>> levels = hierarchy.levels;; levels = levels.subspan(1)) {
    Level<T>& level = levels[0];
    level.smoother = nullptr;
    level.prolongation = level.restriction = nullptr;
    level.weight = 1;
    LevelSystem<T> system(current, choose_coarsening(current, options).get(), options);
    if (current.depth == 0) hierarchy.finest = system.product();
    if (levels.size() == 1) {
      level.smoother = system.make_coarse_solver();
      return true;
    }
    level.smoother = system.make_smoother();

    Transfers<S>& transfers = hierarchy.transfers[current.depth];
    rescale_transfers(transfers, current);
    const GalerkinFit fit = try_old_levels(levels, transfers, current.is_scalar, options);
    if (fit.is_close) return true;
    if (current.depth == 0) hierarchy.total_mismatch += fit.mismatch;
    if (!(hierarchy.total_mismatch < most_total_mismatch)) return false;
    Matrix<S> image = multiply_keeping(current.matrix, transfers.prolongation, ColumnOrder::any);
    current = galerkin_level(std::move(current), std::move(image), transfers, {}, level, options);
  }
}

template bool refresh_hierarchy(Hierarchy<float, float>&, LevelMatrix<float>, const AmgOptions&);
template bool refresh_hierarchy(Hierarchy<float, double>&, LevelMatrix<double>, const AmgOptions&);
template bool refresh_hierarchy(Hierarchy<double, double>&, LevelMatrix<double>, const AmgOptions&);

}  // namespace yoke
