#pragma once

#include "yoke/fem/picture.hpp"

namespace yoke {

/// A node on joined periodic sides lies in several places. This gives the picture's mesh a point in
/// each, with the same values. A `gradient` may turn with the sides, so there it is taken afresh,
/// from the cells around each point alone.
void unfold(const Picture& picture, Mesh& mesh, std::vector<MeshField>& on_points);

}  // namespace yoke
