#include "yoke/methods/multigrid/level_system.hpp"

#include "yoke/methods/direct/dense_inverse.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

/// The degree of the default smoother, and the part of the spectrum that it damps.
template <class T>
Chebyshev default_smoother(const LevelMatrix<T>& level, const AmgOptions& options) {
  const double upper = level.spectral_bound;
  // Complex eigenvalues need a narrow interval.
  if (!level.symmetric) return {2, upper / 3, upper};
  if (!level.is_scalar) {
    // Coarse meshes are too stiff in bending, which a higher degree makes up for at little cost.
    const bool is_below_mesh = options.geometry != nullptr && level.depth > 0;
    return is_below_mesh ? Chebyshev{4, upper / 27, upper} : Chebyshev{2, upper / 6, upper};
  }
  if (options.has_mesh_below(level.depth)) return {2, upper / 5, upper};
  // The two finest levels have most of the bytes.
  return {level.depth < 2 ? 1 : 2, upper / 8, upper};
}

}  // namespace

template <class T>
LevelSystem<T>::LevelSystem(LevelMatrix<T>& level, const Coarsening<T>* coarsening,
                            const AmgOptions& options)
    : options_(options),
      is_small_(coarsening == nullptr),
      system_{to_scalars(level.matrix), nullptr, level.symmetric} {
  const LevelStorage<T> storage(options, level.is_scalar);
  system_.product = coarsening == nullptr ? make_operator(system_.matrix)
                                          : coarsening->prepare(level, system_.matrix, storage);
  chebyshev_ = default_smoother(level, options);
  // A Chebyshev smoother needs only products.
  if (!options.smoother && !options.coarse && !is_small_) system_.matrix = {};
}

template <class T>
SolverPtr<T> LevelSystem<T>::make_smoother() const {
  if (options_.smoother) return options_.smoother(system_);
  return std::make_unique<Polynomial<T>>(system_.product, chebyshev_);
}

template <class T>
SolverPtr<T> LevelSystem<T>::make_coarse_solver() const {
  if (options_.coarse) return options_.coarse(system_);
  // A large last level is one that would not coarsen, which its smoother handles well.
  return is_small_ ? make_dense_inverse(system_) : make_smoother();
}

template class LevelSystem<float>;
template class LevelSystem<double>;

}  // namespace yoke
