#pragma once

#include "yoke/fem/space.hpp"
#include "yoke/methods/multigrid/geometry.hpp"

namespace yoke {

/// Collective: the matrix that takes a field of any element, on the same or a less refined mesh, to
/// its values at the nodes of `fine`. Where cells disagree it takes their mean: Schieweck, "A
/// general transfer operator for arbitrary finite element spaces". Fixed nodes get zero, if the
/// domain has one component.
Matrix<double> interpolation(const Space& fine, const Numbering& coarse);

/// Collective: the matrix that takes a linear element's field, on the same mesh, to its gradient.
Matrix<double> discrete_gradient(const Space& edges, const Numbering& corners);

/// From each edge's start to its end, one coordinate after another.
std::vector<Vector<double>> edge_vectors(const Space& edges);

/// The levels of geometric multigrid below a space, which must outlive them.
Geometry geometry_below(const Space& finest);

}  // namespace yoke
