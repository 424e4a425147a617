#pragma once

#include "yoke/methods/build.hpp"

namespace yoke {

/// A block preconditioner for a saddle point [A Bᵀ; B -C]: block triangular, or block diagonal
/// where it must be definite. See Murphy, Golub and Wathen, "A note on preconditioning for
/// indefinite linear systems". On a matrix that has neither constraints nor dense rows, it is its
/// `primal` solver alone.
template <class T>
SolverPtr<T> build_fieldsplit(const BuildRequest<T>& request);

}  // namespace yoke
