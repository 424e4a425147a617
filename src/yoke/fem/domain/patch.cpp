#include "yoke/fem/domain/patch.hpp"

#include <algorithm>

namespace yoke {

Axes<double> PatchMap::tangents(const Position& point) const {
  if (basis == nullptr) return axes();
  Axes<double> sum{};
  for (int m = 0; m < basis->terms; ++m) {
    const Position slopes = basis->term[m].gradient(point);
    for (int d = 0; d < 3; ++d) sum[d] = sum[d] + times(slopes[d], data[1 + m]);
  }
  return sum;
}

bool add_map(const Basis& basis, std::span<const Position> nodes, CellShape shape,
             std::vector<Position>& maps) {
  const ShapeLattice& lattice = lattice_of(shape);
  Axes<double> axes{};
  double shortest = HUGE_VAL;
  for (int c = 1; c < lattice.corners; ++c) {
    const LatticePoint corner = lattice.corner[c];
    if (inner(corner, corner) != 1) continue;
    axes[corner[1] + 2 * corner[2]] = nodes[c] - nodes[0];
    shortest = std::min(shortest, length(nodes[c] - nodes[0]));
  }
  // Meshers leave noise of about this size.
  const double tolerance = 1e-10 * shortest;
  bool is_affine = true;
  for (int i = 0; i < basis.size; ++i) {
    is_affine =
        is_affine && length(nodes[i] - nodes[0] - along(axes, basis.node_position(i))) <= tolerance;
  }
  maps.push_back(nodes[0]);
  if (is_affine) maps.insert(maps.end(), axes.begin(), axes.end());
  for (int m = 0; !is_affine && m < basis.terms; ++m) {
    Position& sum = maps.emplace_back();
    for (int i = 0; i < basis.size; ++i)
      sum = sum + times(basis.coefficient[i][m], nodes[i] - nodes[0]);
  }
  return is_affine;
}

}  // namespace yoke
