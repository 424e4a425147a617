#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/methods/multigrid/amg.hpp"

namespace yoke {

/// What a system of lowest-order edge elements knows of its mesh.
struct EdgeMesh {
  Matrix<double> gradient;                      // Edges by nodes. Every node is on an edge.
  std::vector<Vector<double>> vectors;          // Its product with each of the nodes' coordinates.
  bool annuls_gradients = false;                // If that is known of the matrix.
  std::shared_ptr<const HostMatrix> lent = {};  // What `gradient` may read in place.
};

/// Hiptmair and Xu, "Nodal auxiliary space preconditioning in H(curl) and H(div) spaces", with one
/// scalar space for each axis as in Kolev and Vassilevski, "Parallel auxiliary space AMG for
/// H(curl) problems". The matrix is symmetric and may be singular. A row with only a diagonal is a
/// fixed edge. `options` are those of the nodal spaces, and `mesh` must outlive the result.
SolverPtr<double> make_auxiliary_space(const System<double>& system, const EdgeMesh& mesh,
                                       const AmgOptions& options);

}  // namespace yoke
