#pragma once

#include <optional>

#include "yoke/methods/build.hpp"
#include "yoke/methods/split/field.hpp"

namespace yoke {

/// A matrix that a block preconditioner derives from the user's, with a `MatrixInfo` of its own.
/// Solvers refer to that info, so this stays where it is.
class Subsystem {
 public:
  /// A node has `block_size` unknowns. It takes the placement, precision and format of `parent`.
  Subsystem(const Matrix<double>& matrix, int block_size, const BuildRequest<double>& parent);
  Subsystem(const Subsystem&) = delete;
  Subsystem& operator=(const Subsystem&) = delete;
  ~Subsystem() = default;

  /// For a matrix whose rows are those of `field`: takes over their modes.
  void inherit_modes(const MatrixInfo& parent, const FieldRows& field);
  /// The same for their fields and the user's order. `field` must outlive it.
  void inherit_labels(const MatrixInfo& parent, const FieldRows& field);
  /// Lets `refresh` of its solver follow new values in its matrix.
  void expect_updates() { info_.may_be_updated = true; }

  /// Tells multigrid to balance its rows and columns, even if their factors are too slight to show.
  void suspect_scaling();

  /// For a solver on its matrix. It refers to `settings`.
  [[nodiscard]] BuildRequest<double> request(const SolverSettings& settings) const;

  [[nodiscard]] const MatrixProfile& profile() const;

 private:
  Matrix<double> matrix_;
  Position position_;
  mutable std::optional<MatrixProfile> profile_;
  std::vector<Vector<double>> modes_;
  Vector<double> fields_;
  MatrixInfo info_;
};

/// The settings that the user gave for a nested solver. If those name no method, they get the one
/// of `usual`, and its keys where they have none.
SolverSettings nested_settings(const std::shared_ptr<const SolverSettings>& given,
                               const SolverSettings& usual);

/// `build(request)` for a request in either precision. The blocks are always taken in double.
template <class T>
SolverPtr<T> build_in_double(const BuildRequest<T>& request,
                             SolverPtr<double> (*build)(const BuildRequest<double>&));

}  // namespace yoke
