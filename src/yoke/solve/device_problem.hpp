#pragma once

#include <vector>

#include "yoke/multigrid/auxiliary_space.hpp"
#include "yoke/multigrid/geometry.hpp"
#include "yoke/placement/level_placer.hpp"
#include "yoke/solve/analysis.hpp"
#include "yoke/solve/null_space.hpp"
#include "yoke/solve/problem.hpp"

namespace yoke {

using Columns = std::vector<Vector<double>>;

/// A real system cut into parts. What the user left out is empty.
struct DeviceProblem {
  Matrix<double> matrix;
  Columns coordinates;
  Columns near_nullspace;
  Columns nullspace;
  int block_size = 1;
  LevelPlacer placer;
  std::optional<Geometry> geometry;  // If the system comes from a mesh.
  std::optional<EdgeMesh> edges;     // If its unknowns are on edges.
  /// If given, this is the system, and `matrix` only serves preconditioners.
  MatrixOperatorPtr<double> function;
  bool has_matrix = true;  // Else `matrix` is the identity.
  bool may_be_updated = false;
};

/// `values` holds this rank's rows of each column in turn.
Columns upload_columns(const double* values, Index columns, const LayoutPtr& rows);

DeviceProblem with_hints(Matrix<double> matrix, const Hints& hints, int block_size);

/// All that is known of a system before a method is chosen.
class Study {
 public:
  explicit Study(const DeviceProblem& uploaded);

  /// Looks at new values of the matrix. Returns whether the same methods suit them.
  [[nodiscard]] bool renew();

  /// Copies without their part in the null space that the user gave; none if there is no such
  /// space.
  [[nodiscard]] Columns cleaned(const Columns& rhs) const;
  /// The user's modes, or those of the coordinates, or null.
  [[nodiscard]] const Columns* modes() const;

  const DeviceProblem& problem;
  Analysis analysis;
  NullSpace null_space;  // The user's, and the constants if the matrix annuls them.

 private:
  Columns rigid_body_modes_;
  std::size_t given_null_modes_ = 0;
};

}  // namespace yoke
