#pragma once

#include <filesystem>

#include "yoke/physics/case/case_values.hpp"

namespace yoke {

extern const PhysicsKeys magnetostatics_keys;

/// Reads what `magnetostatics_keys` names. B-H tables are relative to `folder`.
void read_magnetostatics(const Entry& top, const CaseValues& values,
                         const std::filesystem::path& folder, Case& read);

}  // namespace yoke
