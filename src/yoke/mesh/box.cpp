#include "yoke/mesh/box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/core/host_memory.hpp"
#include "yoke/mesh/lattice.hpp"

namespace yoke {
namespace {

// With all that a run later keeps of it.
constexpr double bytes_per_cell = 600;

/// The cells of one square or cube, as steps from its lowest corner.
std::vector<std::vector<LatticePoint>> cells_of_cube(CellShape shape) {
  const ShapeLattice& lattice = lattice_of(shape);
  if (shape == CellShape::quadrilateral || shape == CellShape::hexahedron) {
    return {{lattice.corner.begin(), lattice.corner.begin() + lattice.corners}};
  }
  // One simplex for each order in which the axes can be walked.
  std::vector<std::vector<LatticePoint>> cells;
  std::array axes{0, 1, 2};
  do {
    std::vector<LatticePoint>& path = cells.emplace_back(1);
    for (int d = 0; d < lattice.dimension; ++d) ++path.emplace_back(path.back())[axes[d]];
  } while (std::next_permutation(axes.begin(), axes.begin() + lattice.dimension));
  return cells;
}

class BoxMesher {
 public:
  explicit BoxMesher(const Box& box)
      : box_(box), lattice_(lattice_of(box.shape)), cube_(cells_of_cube(box.shape)) {
    if (lattice_.dimension == 2) box_.cells[2] = 0;
    const double cells =
        1.0 * box_.cells[0] * box_.cells[1] * std::max(1, box_.cells[2]) * cube_.size();
    if (32 * cells > std::numeric_limits<Index>::max() ||
        bytes_per_cell * cells > host_memory_bytes()) {
      throw ResourceError(fmt::format(
          "out of memory: a box of {:.3g} cells is too large; give it fewer, and refine them",
          cells));
    }
  }

  Mesh build() && {
    for (int side = 0; side < 2 * lattice_.dimension; ++side) {
      mesh_.groups.push_back({lattice_.dimension - 1, side + 1,
                              fmt::format("{}{}", "xyz"[side / 2], side % 2 == 0 ? "min" : "max")});
      mesh_.group_sets.push_back({side});
    }
    mesh_.group_sets.emplace_back();
    for (const CellShape shape : {lattice_.entity_shape[lattice_.first_facet], box_.shape}) {
      mesh_.blocks.push_back({{shape, CellOrder::first}, {}, {}, {}});
    }
    for (int k = 0; k <= box_.cells[2]; ++k) {
      for (int j = 0; j <= box_.cells[1]; ++j) {
        for (int i = 0; i <= box_.cells[0]; ++i) add_node_and_cube({i, j, k});
      }
    }
    mesh_.node_tags.resize(mesh_.positions.size());
    std::iota(mesh_.node_tags.begin(), mesh_.node_tags.end(), 1);
    return std::move(mesh_);
  }

 private:
  void add_node_and_cube(LatticePoint low) {
    Position& position = mesh_.positions.emplace_back();
    bool has_cube = true;
    for (int d = 0; d < lattice_.dimension; ++d) {
      position[d] = std::lerp(box_.lower[d], box_.upper[d], 1.0 * low[d] / box_.cells[d]);
      has_cube = has_cube && low[d] < box_.cells[d];
    }
    for (std::size_t c = 0; has_cube && c < cube_.size(); ++c) {
      add(mesh_.blocks[1], low, cube_[c], lattice_.all_corners(), 2 * lattice_.dimension);
      for (int side = 0; side < 2 * lattice_.dimension; ++side) add_side(low, cube_[c], side);
    }
  }

  void add_side(LatticePoint low, const std::vector<LatticePoint>& cell, int side) {
    const int axis = side / 2;
    CornerSet corners = 0;
    for (int c = 0; c < lattice_.corners; ++c) {
      if (low[axis] + cell[c][axis] == side % 2 * box_.cells[axis]) corners |= 1U << c;
    }
    const int entity = lattice_.entity_with[corners];
    if (entity >= lattice_.first_facet) add(mesh_.blocks[0], low, cell, corners, side);
  }

  void add(CellBlock& block, LatticePoint low, const std::vector<LatticePoint>& cell,
           CornerSet corners, Index group_set) {
    for (const int c : corners_in_order(lattice_, corners)) {
      block.nodes.push_back(((low[2] + cell[c][2]) * (box_.cells[1] + 1) + low[1] + cell[c][1]) *
                                (box_.cells[0] + 1) +
                            low[0] + cell[c][0]);
    }
    block.tags.push_back(block.cells() + 1);
    block.group_set_of.push_back(group_set);
  }

  Box box_;
  const ShapeLattice& lattice_;
  std::vector<std::vector<LatticePoint>> cube_;
  Mesh mesh_;
};

}  // namespace

Mesh mesh_of(const Box& box) { return BoxMesher(box).build(); }

}  // namespace yoke
