#pragma once

#include "yoke/expr/enclosure.hpp"
#include "yoke/fem/domain/domain.hpp"

namespace yoke {

/// The box around the corners of each region's patches, and the middles of their curved edges. It
/// is empty for a region that has none.
std::vector<Extent> extents_of_regions(const Domain& domain, Index regions);

/// The same around all of them.
Extent extent_of(const Domain& domain);

}  // namespace yoke
