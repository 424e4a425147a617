#pragma once

#include "yoke/physics/case/results.hpp"
#include "yoke/physics/magnetics/case.hpp"
#include "yoke/physics/magnetics/system.hpp"

// What a magnetostatic case reports of its potential. All of it is collective.
namespace yoke {

/// The energy, the error, the greatest flux density, the flux linkages, the forces and the probes.
void add_magnetic_findings(const MagnetostaticsCase& given, const MagneticModel& model,
                           const MagneticSystem& system,
                           const std::vector<std::vector<Location>>& probes,
                           const Workspace& workspace, const Vector<double>& potential);

void add_magnetic_fields(const Mesh& coarse, const MagneticModel& model, const Workspace& workspace,
                         const Vector<double>& potential, Deliveries deliveries);

/// The discrete gradient and the corners' places, which other solvers need beside the system.
void add_edge_mesh(const Workspace& workspace);

}  // namespace yoke
