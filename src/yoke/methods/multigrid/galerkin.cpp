#include "yoke/methods/multigrid/galerkin.hpp"

#include <utility>

#include "yoke/methods/multigrid/level_storage.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {

template <class T>
LevelMatrix<T> galerkin_level(LevelMatrix<T> fine, Transfers<T>& transfers,
                              const Modes<T>& coarse_left_modes, Level<T>& level,
                              const AmgOptions& options) {
  Matrix<T>& p = transfers.prolongation;
  Matrix<T>& r = transfers.restriction;
  const int depth = fine.depth + 1;
  const bool symmetric = fine.symmetric;
  const bool is_refresh = !fine.rescaling.rows.empty();
  const LevelStorage<T> storage(options, fine.is_scalar);

  Matrix<T> product = std::exchange(fine, {}).matrix;
  product = multiply(std::exchange(product, {}), p, ColumnOrder::any);
  product = multiply(r, std::exchange(product, {}));

  Equilibration scales = equilibrate(product, symmetric, 1);
  Rescaling rescaling;
  if (is_refresh) {
    // The old transfers hold the old equilibration, so the product is in the old scale as it is.
    const int size = product.block_rows();
    rescaling = rescaling_to(identity_blocks(*product.rows(), size), scales, size, 1);
  }
  LevelMatrix<T> coarse =
      equilibrated_level<T>(depth, std::exchange(product, {}), symmetric, scales,
                            transfers.coarse_modes, coarse_left_modes, options);
  coarse.rescaling = std::move(rescaling);
  // A refresh needs the mode only to store a scalar level.
  transfers.coarse_modes =
      coarse.is_scalar && options.refreshes ? normalised_modes<T>(coarse.modes) : Modes<T>();

  // The transfers take up the coarse level's equilibration, so that the cycle need not apply it.
  if (!scales.right.empty()) p = scale<T>({}, p, scales.right);
  level.prolongation = storage.store(to_scalars(options.refreshes ? p : std::exchange(p, {})));
  r = scale<T>(scales.left, r, {});
  level.restriction = storage.store(to_scalars(r));
  level.redistributes = agglomerate(coarse, options.placer);
  return coarse;
}

template LevelMatrix<float> galerkin_level(LevelMatrix<float>, Transfers<float>&,
                                           const Modes<float>&, Level<float>&, const AmgOptions&);
template LevelMatrix<double> galerkin_level(LevelMatrix<double>, Transfers<double>&,
                                            const Modes<double>&, Level<double>&,
                                            const AmgOptions&);

}  // namespace yoke
