#include "yoke/fem/extents.hpp"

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

}  // namespace yoke
