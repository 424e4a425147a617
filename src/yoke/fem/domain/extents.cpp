#include "yoke/fem/domain/extents.hpp"

#include <algorithm>
#include <numeric>

namespace yoke {

std::vector<Extent> extents_of_regions(const Domain& domain, Index regions) {
  std::vector<Extent> extents(regions, empty_extent());
  for (const Patch& patch : domain.patches()) {
    const PatchMap map = domain.map(patch);
    const ShapeLattice& lattice = lattice_of(patch.shape);
    for (int k = 0; k < (patch.is_affine ? lattice.corners : map.basis->size); ++k) {
      const Position place =
          map.at(patch.is_affine ? times(1.0, lattice.corner[k]) : map.basis->node_position(k));
      for (int d = 0; d < 3; ++d)
        extents[patch.region][d] = extents[patch.region][d].with(place[d]);
    }
  }
  return extents;
}

Extent extent_of(const Domain& domain) {
  const Index last = std::ranges::max(domain.patches(), {}, &Patch::region).region;
  const std::vector<Extent> extents = extents_of_regions(domain, last + 1);
  return std::accumulate(extents.begin(), extents.end(), empty_extent(),
                         [](const Extent& a, const Extent& b) { return joined(a, b); });
}

}  // namespace yoke
