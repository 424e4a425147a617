#pragma once

#include "yoke/methods/multigrid/amg.hpp"
#include "yoke/methods/multigrid/equilibration.hpp"
#include "yoke/methods/multigrid/modes.hpp"

namespace yoke {

/// The level that is being set up: its equilibrated matrix, in compressed rows of blocks, and its
/// near-null space. Set-up holds one at a time, and the cycle keeps none.
template <class T>
struct LevelMatrix {
  int depth = 0;  // Zero for the finest level.
  bool symmetric = false;
  /// Whether it has one unknown a node and one mode.
  bool is_scalar = false;
  Matrix<T> matrix;
  /// The matrix without its weakest entries, if `Coarsening::prepare` has put that in its place for
  /// smoothing and coarsening. It is kept until the prolongators are made.
  Matrix<T> sparsified;
  Modes<T> modes;
  Modes<T> left_modes;  // Those of the transpose, if the matrix is not symmetric.
  /// The block diagonal matrix that takes a mesh's unknowns to the equilibrated ones. It is empty
  /// for the identity, and on a level that no mesh coarsens.
  Vector<double> from_mesh;
  /// An upper bound on the eigenvalues. `Coarsening::prepare` may put an estimate in its place.
  double spectral_bound = 1;
  /// Only during a refresh: how the equilibration differs from the one that the transfers are for.
  Rescaling rescaling;
};

/// Whether a level of several modes has far fewer entries than the finest, so that more work on it
/// costs little. The second level of a scalar matrix has about as many.
inline bool is_cheap_level(int depth, const AmgOptions& options) {
  return depth > (options.block_size == 1 ? 1 : 0);
}

/// Applies `scales` to a matrix and its near-null spaces, and empties `scales.inverse`.
template <class T, class In, class Mode>
LevelMatrix<T> equilibrated_level(int depth, const Matrix<In>& a, bool symmetric,
                                  Equilibration& scales, const Modes<Mode>& modes,
                                  const Modes<Mode>& left_modes, const AmgOptions& options);

/// Agglomeration: gathers a level onto fewer parts or another device, if `placer` finds it small
/// enough. Returns whether it has moved.
template <class T>
bool agglomerate(LevelMatrix<T>& level, const LevelPlacer& placer);

}  // namespace yoke
