#pragma once

#include <functional>
#include <vector>

#include "yoke/core/progress.hpp"
#include "yoke/methods/multigrid/auxiliary_space.hpp"
#include "yoke/methods/multigrid/geometry.hpp"
#include "yoke/placement/level_placer.hpp"
#include "yoke/solve/null_space.hpp"
#include "yoke/sparse/profile/matrix_profile.hpp"

namespace yoke {

using Columns = std::vector<Vector<double>>;

/// A real system cut into parts. What the user left out is empty.
struct DeviceProblem {
  Matrix<double> matrix;  // In square blocks if it was given so.
  Columns coordinates;
  Columns near_nullspace;
  Columns nullspace;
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
  bool has_matrix = true;  // Else `matrix` is the identity.
  bool may_be_updated = false;
  bool seeks_null_space = true;  // Beyond that of floating bodies, if a solve points to one.

  /// Collective: the user's number of any row.
  [[nodiscard]] GlobalIndex given_row(GlobalIndex row) const;
};

/// All that is known of a system before a method is chosen.
class SystemProfile {
 public:
  explicit SystemProfile(const DeviceProblem& uploaded);
  /// With the matrix of its present values.
  SystemProfile(const DeviceProblem& uploaded, MatrixProfile known);

  /// Looks at new values of the matrix. Returns whether the same methods suit them.
  [[nodiscard]] bool renew();

  /// Copies without their part in the null space that the user gave; none if there is no such
  /// space.
  [[nodiscard]] Columns cleaned(const Columns& rhs) const;
  /// Takes out what no x can match: empty rows, and the left null space as far as it is known.
  /// Returns false if there is none of that. With `is_orthogonal`, the change is the least.
  bool keep_reachable(Vector<double>& r, bool is_orthogonal = false) const;
  /// Whether the null space of the transpose is yet to be found.
  [[nodiscard]] bool lacks_left_null_space() const {
    return !matrix.symmetric && !null_space.empty() && !left_null_space;
  }
  void forget_left_null_space();
  /// The vectors that were forgotten last.
  [[nodiscard]] Columns take_old_left_vectors() { return std::move(old_left_vectors_); }

  /// The user's modes, or those of the coordinates, or null.
  [[nodiscard]] const Columns* modes() const;

  /// The matrix with no blocks, which for one that has them is a copy.
  [[nodiscard]] const Matrix<double>& scalars() const;
  /// The block size for sweeps and incomplete factors, which also gain from blocks with gaps.
  [[nodiscard]] int relaxed_block_size() const;

  const DeviceProblem& problem;
  MatrixProfile matrix;
  NullSpace null_space;  // That of floating bodies, the user's, and what a search has found.
  std::optional<NullSpace> left_null_space;  // Of a matrix that is not symmetric.

 private:
  void gather_null_space();

  mutable Matrix<double> scalars_;
  mutable int padded_block_size_ = problem.padded_block_size;
  Columns rigid_body_modes_;
  NullSpace given_null_space_;
  Columns old_left_vectors_;
};

}  // namespace yoke
