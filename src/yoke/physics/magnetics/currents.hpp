#pragma once

#include "yoke/physics/case/discretisation.hpp"
#include "yoke/physics/magnetics/model.hpp"

namespace yoke {

/// Collective: the load of a conductor's current, for a coil that of one ampere-turn. It has no
/// divergence on the mesh, to rounding, so that the singular system has solutions. Throws
/// InputError for a coil that is not what its table says, and for a density that cannot flow as
/// given. `totals` gets the integral of the density that each of its tables gives.
Vector<double> current_load(const MagneticModel& model, const Conductor& conductor,
                            const Workspace& workspace, std::vector<Position>& totals,
                            std::vector<std::string>& warnings);

/// Collective: the gradient of the linear field that is one on these entities and zero at all other
/// corners.
Vector<double> gradient_of_marks(const Space& edges, const EntityMarks& marks);

}  // namespace yoke
