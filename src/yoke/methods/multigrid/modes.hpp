#pragma once

#include <vector>

#include "yoke/parts/vector.hpp"

namespace yoke {

/// For each of a node's unknowns, the vector that is one there and zero elsewhere.
std::vector<Vector<double>> constant_modes(const LayoutPtr& rows, int unknowns);

/// Translations and rotations, for nodes whose first unknowns are displacements along the 2 or 3
/// axes. Three more, in 3D, are rotations. Any others get constant modes, as far as there is room.
std::vector<Vector<double>> rigid_body_modes(const LayoutPtr& rows,
                                             const std::vector<Vector<double>>& coordinates);

}  // namespace yoke
