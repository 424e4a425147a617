#pragma once

#include "yoke/fem/locator.hpp"
#include "yoke/fem/space.hpp"
#include "yoke/physics/case.hpp"
#include "yoke/physics/outcome.hpp"
#include "yoke/sparse/matrix.hpp"

// What a case reports of a field with one value at each node. Adding is collective.
namespace yoke {

/// Throws InputError for one that is outside the mesh.
std::vector<std::vector<Location>> locate_probes(const Case& given, const Domain& domain);

/// The extrema and the probes.
void add_samples(const Case& given, const std::vector<std::vector<Location>>& probes,
                 const Space& space, const Vector<double>& field, Device& cpu, Outcome& outcome);

void add_fields(const Mesh& coarse, const Space& space, const Vector<double>& field, Device& cpu,
                Outcome& outcome);

/// The system that the field solves, given the one for the field less its fixed values.
void add_system(const Matrix<double>& matrix, Vector<double> b, const Vector<double>& fixed_values,
                Device& cpu, Outcome& outcome);

}  // namespace yoke
