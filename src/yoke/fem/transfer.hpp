#pragma once

#include "yoke/fem/space.hpp"
#include "yoke/multigrid/geometry.hpp"

namespace yoke {

/// Collective: the matrix that takes a field of any element, on the same or a less refined mesh, to
/// its values at the nodes of `fine`. Where cells disagree it takes their mean: Schieweck, "A
/// general transfer operator for arbitrary finite element spaces". Fixed nodes get zero.
Matrix<double> interpolation(const Space& fine, const Numbering& coarse);

/// The levels of geometric multigrid below a space, which must outlive them.
Geometry geometry_below(const Space& finest);

}  // namespace yoke
