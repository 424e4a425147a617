#pragma once

#include "yoke/fem/domain/domain.hpp"
#include "yoke/physics/case/mesh_case.hpp"

// What in a mesh would give a case the wrong answer.
namespace yoke {

/// Throws InputError for cells that overlap, for bodies that touch unless the case wants them
/// apart, and for periodic sides that the domain has not joined or that the case contradicts.
void check_mesh(const MeshCase& given, const Mesh& mesh, const Domain& domain);

/// Only the checks of periodic sides.
void check_periodicity(const MeshCase& given, const Mesh& mesh, const Domain& domain);

}  // namespace yoke
