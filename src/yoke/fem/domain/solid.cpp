#include "yoke/fem/domain/solid.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace yoke {
namespace {

using Relabelling = std::array<int, 8>;  // The old number of each new corner.

CornerSet corners_around(const ReferenceShape& shape, int node) {
  return node < shape.corners ? 1U << node : shape.middles[node - shape.corners];
}

/// Where the cell's own map puts a node that it lacks: amid corners, or for the centre of an
/// incomplete cell, also by the middles of the edges around it.
Position missing_node(const Solid& solid, CellType type, int node) {
  const ReferenceShape& shape = type.reference();
  const CornerSet around = corners_around(shape, node);
  const int count = std::popcount(around);
  const bool is_straight = type.order == CellOrder::first;
  Position sum{};
  for (int i = 1; i < type.nodes(); ++i) {
    if ((corners_around(shape, i) & ~around) != 0) continue;
    const double weight = is_straight ? 1.0 / count : i < shape.corners ? -0.25 : 2.0 / count;
    sum = sum + times(weight, solid.nodes[i] - solid.nodes[0]);
  }
  return solid.nodes[0] + sum;
}

Solid relabelled(const Solid& old, const ReferenceShape& shape, int nodes,
                 const Relabelling& old_corner) {
  Solid solid = old;
  for (int c = 0; c < shape.corners; ++c) solid.corners[c] = old.corners[old_corner[c]];
  for (int i = 0; i < nodes; ++i) {
    CornerSet around = 0;
    for (int c = 0; c < shape.corners; ++c)
      around |= (corners_around(shape, i) >> c & 1U) << old_corner[c];
    int source = 0;
    while (corners_around(shape, source) != around) ++source;
    solid.nodes[i] = old.nodes[source];
  }
  return solid;
}

/// The first two axes change places.
Relabelling mirror_of(const ShapeLattice& lattice) {
  Relabelling mirror{};
  for (int c = 0; c < lattice.corners; ++c) {
    const LatticePoint image{lattice.corner[c][1], lattice.corner[c][0], lattice.corner[c][2]};
    while (lattice.corner[mirror[c]] != image) ++mirror[c];
  }
  return mirror;
}

/// Refining joins the middles of the edges 02 and 13. A box's tetrahedra, which refine into their
/// like, keep their order in a tie.
Relabelling shortest_diagonal_of(const Solid& solid) {
  Relabelling best{};
  double shortest = HUGE_VAL;
  for (const Relabelling& turn :
       {Relabelling{0, 1, 2, 3}, Relabelling{0, 2, 3, 1}, Relabelling{0, 3, 1, 2}}) {
    const auto& at = solid.nodes;
    const double diagonal = length((at[turn[0]] - at[turn[1]]) + (at[turn[2]] - at[turn[3]]));
    if (diagonal < 0.999 * shortest) shortest = diagonal, best = turn;
  }
  return best;
}

/// 1 or -1, or 0 if the map is flat or folded. A corner may be straight, so it looks a little
/// inside.
int orientation_of(const Solid& solid, CellShape shape, const Basis& basis) {
  const ShapeLattice& lattice = lattice_of(shape);
  std::vector<Position> data;
  const bool is_affine = add_map(basis, solid.nodes, shape, data);
  const PatchMap map{is_affine ? nullptr : &basis, data.data()};
  const Position centre = lattice.centre();
  const Axes<double> central = map.tangents(centre);
  const Frame frame(central, lattice.dimension);
  double box = 1;
  for (int d = 0; d < lattice.dimension; ++d) box *= length(central[d]);
  if (!(std::fabs(frame.measure) > 1e-12 * box) || !std::isfinite(box)) return 0;
  for (int i = 0; i < basis.size && !is_affine; ++i) {
    const Axes<double> tangents =
        map.tangents(centre + times(0.9, basis.node_position(i) - centre));
    Axes<double> relative{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int d = 0; d < lattice.dimension; ++d) {
      for (int e = 0; e < lattice.dimension; ++e)
        relative[d][e] = inner(frame.duals[e], tangents[d]);
    }
    if (!(determinant(relative) > 1e-6)) return 0;
  }
  // A plane cell is seen from above.
  return (lattice.dimension == 2 ? frame.duals[2][2] : frame.measure) < 0 ? -1 : 1;
}

}  // namespace

std::optional<Solid> solid_of(const Mesh& mesh, CellOfMesh cell, const Basis& map_basis) {
  const CellType type = cell.block->type;
  const std::span<const Index> nodes = cell.block->nodes_of(cell.cell);
  Solid solid{};
  for (int c = 0; c < type.reference().corners; ++c) {
    solid.corners[c] = nodes[c];
    if (std::count(nodes.begin(), nodes.end(), nodes[c]) > 1) return std::nullopt;
  }
  for (int i = 0; i < map_basis.size; ++i) {
    solid.nodes[i] = i < type.nodes() ? mesh.positions[nodes[i]] : missing_node(solid, type, i);
  }
  const int orientation = orientation_of(solid, type.shape, map_basis);
  if (orientation == 0) return std::nullopt;
  if (orientation < 0) {
    solid = relabelled(solid, type.reference(), map_basis.size, mirror_of(lattice_of(type.shape)));
  }
  if (type.shape != CellShape::tetrahedron) return solid;
  return relabelled(solid, type.reference(), map_basis.size, shortest_diagonal_of(solid));
}

}  // namespace yoke
