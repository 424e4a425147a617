#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/parts/ranks.hpp"

namespace yoke {

/// Collective: this rank's rows of the symmetric matrix of which `half` has one triangle. Each rank
/// gives the next consecutive rows, with global columns, and complex entries are not conjugated.
/// An entry may be on either side of the diagonal. One on both sides counts once, and is an
/// InputError if the two differ and neither is zero; its message starts with `place`, and counts
/// from `base`.
HostMatrix whole_of_triangle(const HostMatrix& half, Ranks& ranks, int base,
                             std::string_view place = "");

}  // namespace yoke
