#pragma once

#include "yoke/fem/domain/domain.hpp"
#include "yoke/physics/solids/case.hpp"
#include "yoke/physics/solids/loaded_regions.hpp"

// The materials of a solid in the regions of its mesh, which are the mesh's sets of groups.
namespace yoke {

/// Throws InputError unless the vector is absent or has one component for each axis.
void check_axes(const GivenVector& vector, std::string_view where, std::string_view key, int axes);

/// One for each region. Later tables override earlier ones, key by key.
std::vector<SolidMaterial> materials_of_regions(const SolidCase& given, const Mesh& mesh, int axes);

/// Throws InputError if the material of a cell lacks `young`, `poisson`, or a density that is
/// needed.
void check_materials(const SolidCase& given, const Mesh& mesh, const Domain& domain,
                     std::span<const SolidMaterial> materials, bool needs_density);

/// One for each table of a material whose body force or weight holds somewhere.
std::vector<LoadedRegions> body_loads_of(const SolidCase& given, const Mesh& mesh);

}  // namespace yoke
