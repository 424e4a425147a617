#include "yoke/methods/multigrid/level_system.hpp"

#include <utility>

#include "yoke/methods/direct/dense_inverse.hpp"

namespace yoke {
namespace {

/// The degree of the default smoother, and the part of the spectrum that it damps.
template <class T>
Chebyshev default_smoother(const LevelMatrix<T>& level, const AmgOptions& options) {
  const double upper = level.spectral_bound;
  // Complex eigenvalues need a narrow interval.
  if (!level.symmetric) return {2, upper / 3, upper};
  if (!level.is_scalar) {
    // Coarse levels are too stiff in bending, which a higher degree makes up for at little cost.
    const bool smooths_more =
        (options.geometry != nullptr || options.bends) && is_cheap_level(level.depth, options);
    return smooths_more ? Chebyshev{4, upper / 27, upper} : Chebyshev{2, upper / 6, upper};
  }
  if (options.has_mesh_below(level.depth)) return {2, upper / 5, upper};
  // With so few neighbours, as in finite volumes, nodes can have two colours. The largest
  // eigenvalue then reaches the bound, and Fourier analysis gives a sixth of it in 3D.
  const bool reaches_bound = level.matrix.entries() <= 7 * level.matrix.rows()->total();
  // The two finest levels have most of the bytes.
  return {level.depth < 2 ? 1 : 2, upper / (reaches_bound ? 6 : 8), upper};
}

}  // namespace

template <class T>
template <class S>
LevelSystem<T>::LevelSystem(LevelMatrix<S>& level, const Coarsening<S>* coarsening,
                            const AmgOptions& options)
    : options_(options),
      is_small_(coarsening == nullptr),
      system_{scalars_in<T>(level.matrix), nullptr, level.symmetric} {
  const LevelStorage<T> storage(options, level.is_scalar, level.matrix);
  if (is_small_) {
    system_.product = make_operator(system_.matrix);
  } else if constexpr (std::is_same_v<T, S>) {
    make_product_ = coarsening->prepare(level, system_.matrix, storage);
  } else {
    coarsening->prepare(level, to_scalars(level.matrix), {});
    system_.product = storage.store(system_.matrix);
  }
  chebyshev_ = default_smoother(level, options);
  // A Chebyshev smoother needs only products.
  if (!options.smoother && !options.coarse && !is_small_) system_.matrix = {};
}

template <class T>
const System<T>& LevelSystem<T>::system() {
  if (make_product_) system_.product = std::exchange(make_product_, {})();
  return system_;
}

template <class T>
SolverPtr<T> LevelSystem<T>::make_smoother() {
  if (options_.smoother) return options_.smoother(system());
  return std::make_unique<Polynomial<T>>(product(), chebyshev_);
}

template <class T>
SolverPtr<T> LevelSystem<T>::make_coarse_solver() {
  if (options_.coarse) return options_.coarse(system());
  // A large last level is one that would not coarsen, or that would fill up. Its smoother handles
  // either well.
  return is_small_ ? make_dense_inverse(system()) : make_smoother();
}

template class LevelSystem<float>;
template class LevelSystem<double>;

#define YOKE_INSTANTIATE(T, S) \
  template LevelSystem<T>::LevelSystem(LevelMatrix<S>&, const Coarsening<S>*, const AmgOptions&)
YOKE_INSTANTIATE(float, float);
YOKE_INSTANTIATE(float, double);
YOKE_INSTANTIATE(double, double);
#undef YOKE_INSTANTIATE

}  // namespace yoke
