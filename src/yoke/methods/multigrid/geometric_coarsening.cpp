#include "yoke/methods/multigrid/geometric_coarsening.hpp"

#include <algorithm>
#include <utility>

#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {
namespace {

template <class T>
class GeometricCoarsening final : public Coarsening<T> {
 public:
  explicit GeometricCoarsening(const AmgOptions& options)
      : geometry_(*options.geometry), smooths_by_chebyshev_(!options.smoother) {}

  OperatorMaker<T> prepare(LevelMatrix<T>& level, const Matrix<T>& scalars,
                           const LevelStorage<T>& storage) const override {
    if (level.is_scalar) {
      MatrixOperatorPtr<T> product = storage.store_stencils(scalars, &level.modes[0]);
      if (level.symmetric && smooths_by_chebyshev_)
        level.spectral_bound = std::min(1.0, estimate_spectral_bound(*product));
      return ready_made<T>(product);
    }
    MatrixOperatorPtr<T> product = storage.store(scalars);
    level.modes.clear();  // The coarse modes come from the coarse mesh.
    if (level.symmetric && level.matrix.block_rows() > 1)
      level.spectral_bound = estimate_spectral_bound(*product);
    return ready_made<T>(product);
  }

  /// Interpolation from the coarser mesh, which serves the transposed matrix too.
  Prolongators<T> make_prolongators(LevelMatrix<T>& level, Reach /*reach*/) const override {
    const Matrix<double> interpolation = geometry_.prolongation(level.depth, level.matrix.rows());
    Prolongators<T> p;
    p.right.matrix = scale<T>(std::exchange(level.from_mesh, {}), interpolation, {});
    p.right.coarse_modes = coarse_modes(level.depth + 1, interpolation.columns()->layout(),
                                        interpolation.block_rows());
    if (!level.symmetric) p.left = {p.right.matrix, normalised_modes<T>(p.right.coarse_modes)};
    return p;
  }

 private:
  /// Constants for a scalar field. Displacements need their rigid-body modes only on the coarsest
  /// mesh, where aggregation takes over.
  [[nodiscard]] Modes<T> coarse_modes(int depth, const LayoutPtr& nodes, int unknowns) const {
    Modes<T> modes;
    if (unknowns == 1) {
      fill(modes.emplace_back(nodes), 1);
    } else if (depth == geometry_.spaces) {
      modes = normalised_modes<T>(
          rigid_body_modes(nodes->widened(unknowns), geometry_.coordinates(nodes)));
    }
    return modes;
  }

  const Geometry& geometry_;
  bool smooths_by_chebyshev_;
};

}  // namespace

template <class T>
std::unique_ptr<Coarsening<T>> make_geometric_coarsening(const AmgOptions& options) {
  return std::make_unique<GeometricCoarsening<T>>(options);
}

template std::unique_ptr<Coarsening<float>> make_geometric_coarsening(const AmgOptions&);
template std::unique_ptr<Coarsening<double>> make_geometric_coarsening(const AmgOptions&);

}  // namespace yoke
