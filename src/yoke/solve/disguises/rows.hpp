#pragma once

#include <optional>

#include "yoke/solve/disguises/rearrangement.hpp"
#include "yoke/solve/system_profile.hpp"

// Disguises of the equations alone. Each function is collective, and gives nothing if the system
// does not have its disguise.
namespace yoke {

/// For equations in another order than their unknowns: moves the large entries to the diagonal.
std::optional<Rearrangement> match_rows_to_columns(const SystemProfile& profile);

/// For a definite matrix with some rows negated, such as a negative Laplacian beside identity rows.
std::optional<Rearrangement> unify_row_signs(const SystemProfile& profile);

}  // namespace yoke
