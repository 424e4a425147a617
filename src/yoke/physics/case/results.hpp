#pragma once

#include "yoke/physics/case/discretisation.hpp"
#include "yoke/physics/case/sides.hpp"

// What cases have in common in reporting a field. Adding is collective.
namespace yoke {

/// Throws InputError for a probe that is outside the mesh.
std::vector<std::vector<Location>> locate_probes(const Case& given, const Domain& domain);

/// The norms of the error and of its gradient, given a formula for each of the field's components.
void add_errors(const GivenVector& exact, double time, const Workspace& workspace,
                const Vector<double>& field);
/// The extrema of a nodal field. If it has several values at a node, `field` holds the greatest and
/// `least` the least.
void add_extrema(const std::string& name, const Workspace& workspace, const Vector<double>& field,
                 const Vector<double>& least = {});

/// For a result that is zero throughout. `causes` are what the case could have given.
void warn_of_no_load(std::string_view causes, Report& report);

/// The extrema and the probes of a field with one value at each node.
void add_samples(const Case& given, const std::vector<std::vector<Location>>& probes,
                 const Materials& materials, const Workspace& workspace,
                 const Vector<double>& field);
void add_fields(const Mesh& coarse, const Materials& materials, const Workspace& workspace,
                const Vector<double>& field, Deliveries deliveries);

inline PictureExtent extent_for(Deliveries deliveries) {
  return deliveries.pieces ? PictureExtent::pieces : PictureExtent::whole;
}

/// After all other fields, on a rank that has a picture: its mesh, and each cell's group.
void add_mesh(const Mesh& coarse, const Picture& picture, Outcome& outcome);

/// Delivers "matrix" and "rhs": the system for the whole field, made from the one for the field
/// less its Dirichlet values.
void add_system(const Matrix<double>& matrix, Vector<double> b, const Vector<double>& fixed_values,
                const Workspace& workspace);

}  // namespace yoke
