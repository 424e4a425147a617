#pragma once

#include <functional>
#include <memory>

#include "yoke/methods/multigrid/level_matrix.hpp"
#include "yoke/methods/multigrid/level_storage.hpp"

namespace yoke {

template <class T>
struct Prolongator {
  Matrix<T> matrix;
  Modes<T> coarse_modes;  // The coarse near-null space, which `matrix` takes to the fine one.
};

template <class T>
struct Prolongators {
  Prolongator<T> right;  // Empty if the level does not coarsen.
  /// That of the transposed matrix, and so the transpose of the restriction. It is empty for a
  /// symmetric matrix, where `right` serves for both.
  Prolongator<T> left;
};

/// From how many coarse nodes a fine node is interpolated.
enum class Reach { several_nodes, one_node };

/// Gives a level's operator, which it may only then convert to its format.
template <class T>
using OperatorMaker = std::function<MatrixOperatorPtr<T>()>;

template <class T>
OperatorMaker<T> ready_made(MatrixOperatorPtr<T> product) {
  return [product = std::move(product)] { return product; };
}

/// A way to find the coarse space of a level.
template <class T>
class Coarsening {
 public:
  virtual ~Coarsening() = default;

  /// Settles the level's modes and its spectral bound. The result gives the operator that the cycle
  /// multiplies by, made of `scalars`, which is the level's matrix without blocks.
  virtual OperatorMaker<T> prepare(LevelMatrix<T>& level, const Matrix<T>& scalars,
                                   const LevelStorage<T>& storage) const = 0;
  /// For a level that has been prepared. A refresh leaves this step out. A mesh has its own
  /// interpolation, whatever `reach` is.
  virtual Prolongators<T> make_prolongators(LevelMatrix<T>& level, Reach reach) const = 0;
};

/// The geometry's meshes while there are any, and then smoothed aggregation. Null for a level that
/// is small enough to invert.
template <class T>
std::unique_ptr<Coarsening<T>> choose_coarsening(const LevelMatrix<T>& level,
                                                 const AmgOptions& options);

/// Of a symmetric matrix: a Lanczos estimate of the largest eigenvalue, with a safety margin.
template <class T>
double estimate_spectral_bound(MatrixOperator<T>& a);

}  // namespace yoke
