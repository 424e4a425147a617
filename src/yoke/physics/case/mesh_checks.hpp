#pragma once

#include "yoke/core/report.hpp"
#include "yoke/fem/domain/domain.hpp"
#include "yoke/physics/case/case.hpp"

// What in a mesh would give a case the wrong answer.
namespace yoke {

/// Starts a message about the case's mesh.
std::string mesh_name_of(const Case& given);

/// Throws InputError for cells that overlap, for bodies that touch unless the case wants them
/// apart, and for periodic sides that the domain has not joined or that the case contradicts.
void check_mesh(const Case& given, const Mesh& mesh, const Domain& domain);

/// The last of these alone.
void check_periodicity(const Case& given, const Mesh& mesh, const Domain& domain);

/// If refining makes corners of a curve's facets, where stresses have no limit.
void warn_of_facets(const Case& given, const Domain& domain, Report& report);

}  // namespace yoke
