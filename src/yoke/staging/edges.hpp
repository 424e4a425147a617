#pragma once

#include "yoke/methods/multigrid/auxiliary_space.hpp"
#include "yoke/staging/hints.hpp"

// From a user's discrete gradient to an `EdgeMesh`. On the way it is an array with a row for each
// edge, `Hints::edges`, which moves with the rows of the matrix. All of it is collective.
namespace yoke {

/// Replaces the gradient and the coordinates of `hints` by their `edges`. Each rank has the
/// coordinates of all nodes, or else of the next consecutive ones. Throws InputError.
void resolve_edges(Hints& hints, Index own_rows, const RanksPtr& ranks,
                   const HintNames& names = {});

/// In the real form of a complex matrix, `is_complex`, each edge has two equal rows of `edges`.
EdgeMesh upload_edges(const HostArray& edges, const LayoutPtr& rows, bool is_complex);

}  // namespace yoke
