#pragma once

#include <functional>
#include <vector>

#include "yoke/methods/multigrid/auxiliary_space.hpp"
#include "yoke/methods/multigrid/geometry.hpp"
#include "yoke/placement/level_placer.hpp"

namespace yoke {

using Columns = std::vector<Vector<double>>;

/// A real system cut into parts. What the user left out is empty.
struct DeviceProblem {
  Matrix<double> matrix;  // In square blocks if it was given so.
  Columns coordinates;
  /// If so, `coordinates` has a row for each node, and unknown i is at node i / `block_size`. Else
  /// it has a row for each unknown, and says nothing of the block size or the order of the
  /// unknowns.
  bool has_nodal_coordinates = true;
  Columns near_nullspace;
  Columns nullspace;
  Columns fields;  // One column, which numbers the field of each row from 0.
  /// If nodes were padded with identity rows: 0 in those rows, and 1 in the others.
  Vector<double> is_unknown;
  int block_size = 1;
  /// Of blocks that lack entries. If zero, the matrix is in one piece and has not been searched.
  int padded_block_size = 1;
  /// Collective: the user's numbers of this rank's rows, unless they are the same.
  std::function<std::optional<std::vector<Index>>()> given_rows = [] { return std::nullopt; };
  LevelPlacer placer;
  std::optional<Geometry> geometry;  // If the system comes from a mesh.
  std::optional<EdgeMesh> edges;     // If its unknowns are on edges.
  /// If given, this is the system, and `matrix` only serves preconditioners.
  MatrixOperatorPtr<double> function;
  MatrixOperatorPtr<double> preconditioner;  // The caller's, for the method `user`.
  /// Collective: if the system is two copies of one matrix, negates a vector in the second copy.
  std::function<Vector<double>(const Vector<double>&)> conjugate;
  bool has_matrix = true;     // Else `matrix` is the identity.
  bool is_diffusion = false;  // Known to be so from its physics, whatever its entries look like.
  bool may_be_updated = false;
  bool seeks_null_space = true;  // Beyond that of floating bodies, if a solve points to one.
};

}  // namespace yoke
