// Tetrahedra in a channel with a ramp, and the median dual cells around their nodes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

namespace euler {

using Point = std::array<double, 3>;
using Tetrahedron = std::array<int, 4>;

inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline void add(Point& sum, double factor, const Point& term) {
  for (int d = 0; d < 3; ++d) sum[d] += factor * term[d];
}

constexpr double ramp_start = 0.2;
constexpr double ramp_degrees = 10;
constexpr double pi = 3.14159265358979323846;

inline double floor_at(double x) {
  return std::max(0.0, x - ramp_start) * std::tan(ramp_degrees * pi / 180);
}

/// The flow enters at x = 0 and leaves at x = 1. All other sides are walls.
struct Mesh {
  std::vector<Point> nodes;
  std::vector<Tetrahedron> cells;
};

/// About n x n x n/4 nodes. The inner ones are displaced at random, so that no two cells are alike.
inline Mesh ramp_channel(int n) {
  const std::array<int, 3> count{n, n, std::max(2, n / 4)};
  const std::array<int, 3> stride{1, n, n * n};
  const int nodes = n * n * count[2];
  std::minstd_rand random;
  Mesh mesh;
  for (int node = 0; node < nodes; ++node) {
    Point at{};
    bool starts_cube = true;
    for (int d = 0; d < 3; ++d) {
      const int step = node / stride[d] % count[d];
      const bool is_inner = step > 0 && step < count[d] - 1;
      at[d] = (step + (is_inner ? 0.3 * random() / std::minstd_rand::max() - 0.15 : 0)) / (n - 1);
      starts_cube = starts_cube && step < count[d] - 1;
    }
    at[1] += (1 - at[1]) * floor_at(at[0]);
    mesh.nodes.push_back(at);
    if (!starts_cube) continue;
    // Each path along the edges to the opposite corner is one of six tetrahedra.
    std::array<int, 3> path = stride;
    do {
      mesh.cells.push_back(
          {node, node + path[0], node + path[0] + path[1], node + path[0] + path[1] + path[2]});
    } while (std::next_permutation(path.begin(), path.end()));
  }
  return mesh;
}

/// Each node's neighbours, with itself, as compressed rows, and the faces of its cell as outward
/// normals whose length is their area.
struct Dual {
  std::vector<int> row_starts{0};
  std::vector<int> column_of;
  std::vector<Point> between;  // An entry for each neighbour.
  std::vector<Point> inlet;    // This and the next two have an entry for each node.
  std::vector<Point> outlet;
  std::vector<Point> wall;

  explicit Dual(const Mesh& mesh)
      : inlet(mesh.nodes.size()), outlet(mesh.nodes.size()), wall(mesh.nodes.size()) {
    find_neighbours(mesh);
    between.resize(column_of.size());
    for (const Tetrahedron& cell : mesh.cells) add_faces(mesh, cell);
    // The area vectors of a closed dual cell add up to zero, which gives that of its wall.
    for (int i = 0; i < nodes(); ++i) {
      for (int k = row_starts[i]; k < row_starts[i + 1]; ++k) add(wall[i], -1, between[k]);
      add(wall[i], -1, inlet[i]);
      add(wall[i], -1, outlet[i]);
    }
  }

  int nodes() const { return static_cast<int>(wall.size()); }

  int entry(int i, int j) const {
    const int* columns = column_of.data();
    return static_cast<int>(
        std::lower_bound(columns + row_starts[i], columns + row_starts[i + 1], j) - columns);
  }

 private:
  void find_neighbours(const Mesh& mesh) {
    std::vector<std::vector<int>> rows(mesh.nodes.size());
    for (const Tetrahedron& cell : mesh.cells) {
      for (const int i : cell) {
        for (const int j : cell) {
          if (std::find(rows[i].begin(), rows[i].end(), j) == rows[i].end()) rows[i].push_back(j);
        }
      }
    }
    for (std::vector<int>& row : rows) {
      std::sort(row.begin(), row.end());
      column_of.insert(column_of.end(), row.begin(), row.end());
      row_starts.push_back(static_cast<int>(column_of.size()));
    }
  }

  /// The outward normal of a tetrahedron's side opposite a corner.
  static Point side_of(const Mesh& mesh, const Tetrahedron& cell, int corner) {
    std::array<Point, 3> edges{};
    for (int k = 0; k < 3; ++k) {
      edges[k] = mesh.nodes[cell[(corner + k) % 4]];
      add(edges[k], -1, mesh.nodes[cell[(corner + 3) % 4]]);
    }
    const auto& [inward, u, v] = edges;
    const Point cross{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                      u[0] * v[1] - u[1] * v[0]};
    Point normal{};
    add(normal, dot(cross, inward) > 0 ? -0.5 : 0.5, cross);
    return normal;
  }

  void add_faces(const Mesh& mesh, const Tetrahedron& cell) {
    for (int a = 0; a < 4; ++a) {
      const Point side = side_of(mesh, cell, a);
      double x_sum = 0;
      for (int b = 0; b < 4; ++b) x_sum += b != a ? mesh.nodes[cell[b]][0] : 0;
      for (int b = 0; b < 4; ++b) {
        if (b == a) continue;
        add(between[entry(cell[a], cell[b])], 1.0 / 12, side);
        add(between[entry(cell[b], cell[a])], -1.0 / 12, side);
        if (x_sum == 0) add(inlet[cell[b]], 1.0 / 3, side);
        if (x_sum == 3) add(outlet[cell[b]], 1.0 / 3, side);
      }
    }
  }
};

}  // namespace euler
