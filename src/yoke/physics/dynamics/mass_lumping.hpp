#pragma once

#include <array>

#include "yoke/physics/dynamics/fine_mesh.hpp"

namespace yoke {

using NodeVolumes = std::array<double, most_nodes>;

/// Each node's part of an element's volume, for a lumped mass matrix. In a linear element it is the
/// integral of the node's shape function.
NodeVolumes node_volumes(const ElementMesh& mesh, Index element);

}  // namespace yoke
