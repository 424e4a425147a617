#pragma once

#include "yoke/methods/multigrid/coarsening.hpp"

namespace yoke {

/// Algebraic multigrid after Vaněk, Mandel and Brezina, "Algebraic multigrid by smoothed
/// aggregation for second and fourth order elliptic problems". For a matrix that is not symmetric,
/// the restriction is smoothed with its transpose. If the system bends, the energy of the
/// prolongators is minimised too.
template <class T>
std::unique_ptr<Coarsening<T>> make_smoothed_aggregation(const AmgOptions& options);

}  // namespace yoke
