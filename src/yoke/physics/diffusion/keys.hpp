#pragma once

#include "yoke/physics/case/case_values.hpp"

namespace yoke {

extern const PhysicsKeys diffusion_keys;

/// Reads what `diffusion_keys` names.
void read_diffusion(const Entry& top, const CaseValues& values, Case& read);

}  // namespace yoke
