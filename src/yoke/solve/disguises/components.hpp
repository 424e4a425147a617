#pragma once

#include <optional>

#include "yoke/solve/disguises/rearrangement.hpp"
#include "yoke/solve/system_profile.hpp"

namespace yoke {

/// Collective: for fields on the same nodes that are stored one after the other, such as all x,
/// then all y, then all z, puts the unknowns of each node side by side.
std::optional<Rearrangement> interleave_components(const SystemProfile& profile);

}  // namespace yoke
