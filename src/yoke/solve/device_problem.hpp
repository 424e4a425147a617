#pragma once

#include <vector>

#include "yoke/placement/level_placer.hpp"
#include "yoke/solve/analysis.hpp"
#include "yoke/solve/null_space.hpp"
#include "yoke/solve/solve.hpp"

namespace yoke {

using Columns = std::vector<Vector<double>>;

/// A real Problem cut into parts. What the user left out is empty.
struct DeviceProblem {
  Matrix<double> matrix;
  Columns rhs;
  Columns guess;
  Columns coordinates;
  Columns near_nullspace;
  Columns nullspace;
  int block_size = 1;
  LevelPlacer placer;
};

/// Collective. `problem` must outlive the result.
DeviceProblem upload(const Problem& problem, const LayoutPtr& rows, int block_size,
                     const LevelPlacer& placer);

/// All that is known of a problem before a method is chosen.
class Study {
 public:
  explicit Study(const DeviceProblem& uploaded);

  /// Without its part in the null space that the user gave.
  [[nodiscard]] const Vector<double>& rhs(std::size_t column) const {
    return cleaned_rhs_.empty() ? problem.rhs[column] : cleaned_rhs_[column];
  }
  /// The user's modes, or those of the coordinates, or null.
  [[nodiscard]] const Columns* modes() const;

  const DeviceProblem& problem;
  Analysis analysis;
  NullSpace null_space;  // The user's, or the constants if the matrix annuls them.

 private:
  Columns rigid_body_modes_;
  Columns cleaned_rhs_;
};

}  // namespace yoke
