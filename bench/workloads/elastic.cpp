#include <array>
#include <numbers>
#include <numeric>

#include "assemble_rows.hpp"
#include "grid.hpp"
#include "matrices.hpp"

namespace yoke::bench {
namespace {

using Triple = std::array<double, 3>;
using Block = std::array<Triple, 3>;
using CubeStiffness = std::array<std::array<Block, 8>, 8>;  // By the row's and the column's corner.

constexpr Grid corners{{2, 2, 2}};

/// The gradients of the eight trilinear shape functions at the Gauss point nearest to one corner.
std::array<Triple, 8> shape_gradients(const GridPoint& nearest) {
  std::array<Triple, 8> gradients{};
  for (int a = 0; a < 8; ++a) {
    const GridPoint corner = corners.point_of(a);
    Triple factors{};
    for (int axis = 0; axis < 3; ++axis) {
      const double position = 0.5 + (nearest[axis] - 0.5) / std::numbers::sqrt3;
      factors[axis] = corner[axis] == 1 ? position : 1 - position;
    }
    const double shape = factors[0] * factors[1] * factors[2];
    for (int axis = 0; axis < 3; ++axis) {
      gradients[a][axis] = (2 * corner[axis] - 1) * shape / factors[axis];
    }
  }
  return gradients;
}

/// Adds one Gauss point's share for a Young's modulus of one.
void add_coupling(Block& block, const Triple& left, const Triple& right) {
  constexpr double poisson_ratio = 0.3;
  constexpr double lambda = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio));
  constexpr double mu = 1 / (2 * (1 + poisson_ratio));
  const double dot = std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const double shear = left[j] * right[i] + (i == j ? dot : 0);
      block[i][j] += (lambda * (left[i] * right[j]) + mu * shear) / 8;
    }
  }
}

CubeStiffness cube_stiffness() {
  CubeStiffness stiffness{};
  for (int point = 0; point < 8; ++point) {
    const auto gradients = shape_gradients(corners.point_of(point));
    for (int a = 0; a < 8; ++a) {
      for (int b = 0; b < 8; ++b) add_coupling(stiffness[a][b], gradients[a], gradients[b]);
    }
  }
  return stiffness;
}

/// The clamped nodes at x = 0 have no unknowns.
Grid free_nodes(int n) { return {{2 * n, n + 1, n + 1}}; }
GridPoint position_of(const GridPoint& free_node) {
  return {free_node[0] + 1, free_node[1], free_node[2]};
}

/// One row of the block between a node and a neighbour, summed over the cubes that hold both.
Triple assembled_coupling(const CubeStiffness& stiffness, const Grid& cubes,
                          const Variation& variation, const GridPoint& position,
                          const GridPoint& offset, int component) {
  Triple sum{};
  for (int a = 0; a < 8; ++a) {
    GridPoint corner = corners.point_of(a);
    GridPoint cube{};
    bool holds_both = true;
    for (int axis = 0; axis < 3; ++axis) {
      cube[axis] = position[axis] - corner[axis];
      corner[axis] += offset[axis];
      holds_both = holds_both && cube[axis] >= 0 && cube[axis] < cubes.shape[axis] &&
                   (corner[axis] == 0 || corner[axis] == 1);
    }
    if (!holds_both) continue;
    const double modulus = variation.factor_of(cube);
    for (int j = 0; j < 3; ++j)
      sum[j] += modulus * stiffness[a][corners.number_of(corner)][component][j];
  }
  return sum;
}

}  // namespace

HostMatrix elastic_matrix(int n) { return varied_elastic_matrix(n, {}); }

HostMatrix varied_elastic_matrix(int n, const Variation& variation) {
  const CubeStiffness stiffness = cube_stiffness();
  const Grid cubes{{2 * n, n, n}};
  const Grid nodes = free_nodes(n);
  return assemble_rows(3 * nodes.points(), [&](Index row, const auto& emit) {
    const GridPoint node = nodes.point_of(row / 3);
    nodes.for_each_around(node, [&](const GridPoint& offset, Index neighbour) {
      const Triple values =
          assembled_coupling(stiffness, cubes, variation, position_of(node), offset, row % 3);
      for (int j = 0; j < 3; ++j) emit(3 * neighbour + j, values[j]);
    });
  });
}

HostArray elastic_coordinates(int n) {
  const Grid nodes = free_nodes(n);
  HostArray coordinates;
  coordinates.rows = nodes.points();
  coordinates.columns = 3;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index node = 0; node < nodes.points(); ++node) {
      coordinates.values.push_back(position_of(nodes.point_of(node))[axis]);
    }
  }
  return coordinates;
}

}  // namespace yoke::bench
