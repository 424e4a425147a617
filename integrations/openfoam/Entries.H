#pragma once

#include <cstdint>
#include <vector>

#include "lduMatrix.H"

namespace Foam::yoke_foam {

/// An LDU matrix with its coupled patches, for one component of a field.
struct System {
  const lduMatrix& matrix;
  const FieldField<Field, scalar>& patch_coefficients;
  const lduInterfaceFieldPtrsList& patches;
  direction component;

  [[nodiscard]] label rows() const { return matrix.diag().size(); }
  [[nodiscard]] label communicator() const { return matrix.mesh().comm(); }
  void multiply(const scalarField& x, scalarField& y) const {
    matrix.Amul(y, x, patch_coefficients, patches, component);
  }
};

/// A system's entries in coordinate format: the diagonal, the upper and lower triangles, and then
/// the faces of processor and cyclic patches.
class Entries {
 public:
  /// Each implies those before it.
  enum Change : int { nothing, new_values, new_pattern };

  struct Pattern {
    std::vector<std::int64_t> row_of;     // Within this rank.
    std::vector<std::int64_t> column_of;  // Over all ranks.
  };

  /// Takes the system, and says how it differs from the last on any rank. Collective.
  Change renew(const System& system);
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

  /// Collective.
  static Pattern pattern_of(const System& system);
  /// Whether no rank has a coupled patch of another kind, such as cyclicAMI. Collective.
  static bool are_all_of(const System& system);

 private:
  std::vector<label> addressing_;
  std::vector<double> values_;
};

}  // namespace Foam::yoke_foam
