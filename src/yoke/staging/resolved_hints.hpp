#pragma once

#include <string>
#include <vector>

#include "yoke/sparse/matrix.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// Collective: the user's hints in the form that staging takes, in which each array moves with the
/// rows. Coordinates are tied to their unknowns, fields are numbered from zero, and a discrete
/// gradient has become `edges`. A `resident` matrix takes the place of the system's, unless it is
/// empty. Throws InputError.
Hints resolved_hints(const HostSystem& system, const Matrix<double>& resident,
                     const RanksPtr& ranks, std::vector<std::string>& warnings);

}  // namespace yoke
