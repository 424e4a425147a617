#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// An equilibrated scalar matrix with its weakest entries lumped into the diagonal, so that its
/// product with `mode` stays as it is. Empty if that would leave most entries.
///
/// It may stand in for the matrix in a V-cycle, but not in the Galerkin product. See Bienz,
/// Falgout, Gropp, Olson and Schroder, "Reducing parallel communication in algebraic multigrid
/// through sparsification".
template <class T>
Matrix<T> sparsified(const Matrix<T>& a, const Vector<T>& mode);

}  // namespace yoke
