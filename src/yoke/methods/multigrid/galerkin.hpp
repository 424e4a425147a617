#pragma once

#include "yoke/methods/multigrid/level_matrix.hpp"

namespace yoke {

/// The grid transfers between two equilibrated levels, in compressed rows of blocks.
template <class T>
struct Transfers {
  Matrix<T> prolongation;
  Matrix<T> restriction;
  Modes<T> coarse_modes;
};

/// Makes the next level from the Galerkin product R A P, and gives `level` its transfers to it.
/// `image` is A P. It and `fine` are freed as early as can be, since this is the peak of the
/// set-up's memory. If the options ask for refreshes, `transfers` are left as the next refresh
/// needs them; else they are used up.
template <class T, class S>
LevelMatrix<S> galerkin_level(LevelMatrix<S> fine, Matrix<S> image, Transfers<S>& transfers,
                              const Modes<S>& coarse_left_modes, Level<T>& level,
                              const AmgOptions& options);

}  // namespace yoke
