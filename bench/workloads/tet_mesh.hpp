#pragma once

#include <array>
#include <span>
#include <vector>

#include "yoke/core/host_arrays.hpp"

namespace yoke::bench {

using Position = std::array<double, 3>;
using Tetrahedron = std::array<Index, 4>;

inline Position difference(const Position& a, const Position& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline double dot(const Position& a, const Position& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

struct TetMesh {
  std::vector<Position> nodes;
  std::vector<Tetrahedron> cells;
};

/// Gmsh's mesh of bracket.geo, compiled into the program.
TetMesh bracket_mesh();

/// Splits each tetrahedron in eight. The midpoints follow the old nodes, ordered by their edge's
/// lower and then higher end.
TetMesh refine(const TetMesh& mesh);

/// What surrounds each node of a mesh, which must outlive it.
class NodeStars {
 public:
  explicit NodeStars(const TetMesh& mesh);

  /// Ascending.
  [[nodiscard]] std::span<const Index> cells_at(Index node) const;
  /// Ascending, with the node itself.
  [[nodiscard]] std::vector<Index> neighbours_of(Index node) const;

 private:
  std::span<const Tetrahedron> cells_;
  std::vector<GlobalIndex> starts_;
  std::vector<Index> members_;
};

/// Where a matrix stores an entry that it has.
GlobalIndex entry_at(const HostMatrix& matrix, Index row, Index column);

}  // namespace yoke::bench
