#pragma once

#include "yoke/physics/case/discretisation.hpp"
#include "yoke/physics/case/sides.hpp"

// What cases have in common in reporting a field. Adding is collective.
namespace yoke {

/// Throws InputError for one that is outside the mesh.
std::vector<std::vector<Location>> locate_probes(const Case& given, const Domain& domain);

/// The norms of the error and of its gradient, given a formula for each of the field's components.
void add_errors(const GivenVector& exact, double time, const Stage& stage,
                const Vector<double>& field);
/// Of a field with one value at each node, or with its least there too if it has several.
void add_extrema(const std::string& name, const Stage& stage, const Vector<double>& field,
                 const Vector<double>& least = {});

/// For a result that is zero throughout. `causes` are what the case could have given.
void warn_of_no_load(std::string_view causes, Report& report);
/// If the greatest change of displacement over a distance is too large for a linear theory.
void warn_of_large_motion(double slope, Report& report);

/// The extrema and the probes of a field with one value at each node.
void add_samples(const Case& given, const std::vector<std::vector<Location>>& probes,
                 const Materials& materials, const Stage& stage, const Vector<double>& field);
void add_fields(const Mesh& coarse, const Materials& materials, const Stage& stage,
                const Vector<double>& field);

/// On the first rank: the picture's mesh, and each cell's group.
void add_mesh(const Mesh& coarse, const Picture& picture, Outcome& outcome);

/// The system that the field solves, given the one for the field less its fixed values.
void add_system(const Matrix<double>& matrix, Vector<double> b, const Vector<double>& fixed_values,
                const Stage& stage);

}  // namespace yoke
