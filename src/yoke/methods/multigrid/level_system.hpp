#pragma once

#include "yoke/methods/multigrid/coarsening.hpp"
#include "yoke/methods/relax/polynomial.hpp"

namespace yoke {

/// A level's matrix as the cycle multiplies by it, and the smoother or coarse solver on that. It
/// outlives its `LevelMatrix`, so that neither need take memory before the Galerkin product has
/// freed its own.
template <class T>
class LevelSystem {
 public:
  /// Has `coarsening` prepare the level. Null stands for a level that is small enough to invert.
  template <class S>
  LevelSystem(LevelMatrix<S>& level, const Coarsening<S>* coarsening, const AmgOptions& options);

  [[nodiscard]] const MatrixOperatorPtr<T>& product() { return system().product; }
  [[nodiscard]] SolverPtr<T> make_smoother();
  [[nodiscard]] SolverPtr<T> make_coarse_solver();

 private:
  const System<T>& system();

  const AmgOptions& options_;
  bool is_small_;
  System<T> system_;
  OperatorMaker<T> make_product_;  // Empty once `system_` has its product.
  Chebyshev chebyshev_;
};

}  // namespace yoke
