#pragma once

#include <filesystem>

#include "yoke/physics/case/case_values.hpp"

namespace yoke {

extern const PhysicsKeys elasticity_keys;
extern const PhysicsKeys elastodynamics_keys;

/// Reads what `elasticity_keys` names, after the mesh table. Paths start from `folder`. A vector
/// has two or three components, since the mesh's dimension is not known yet.
void read_elasticity(const Entry& top, const CaseValues& values,
                     const std::filesystem::path& folder, Case& read);

/// Reads what `elastodynamics_keys` names. A vector has three components.
void read_elastodynamics(const Entry& top, const CaseValues& values, Case& read);

}  // namespace yoke
