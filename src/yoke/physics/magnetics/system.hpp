#pragma once

#include "yoke/fem/constraints.hpp"
#include "yoke/physics/case/discretisation.hpp"
#include "yoke/physics/case/regional_formulas.hpp"
#include "yoke/physics/magnetics/magnetic_kernels.hpp"

namespace yoke {

/// The equations of a magnetostatic case on its devices: curl H(curl A) = J. All of it is
/// collective, and a formula with a value that is not allowed throws InputError.
class MagneticSystem {
 public:
  /// The first two must outlive it.
  MagneticSystem(const MagneticModel& model, const Workspace& workspace,
                 std::vector<std::string>& warnings);

  /// The potential that is zero but for its fixed edges.
  [[nodiscard]] Vector<double> first_potential() const;
  /// Zero on the fixed edges.
  [[nodiscard]] Vector<double> residual(const Vector<double>& potential) const;
  /// Minus its derivative. It is always the same matrix, with new values.
  const Matrix<double>& tangent(const Vector<double>& potential);

  /// The load of each conductor, a coil's for one ampere-turn.
  [[nodiscard]] const std::vector<Vector<double>>& conductor_loads() const { return loads_; }
  /// The integral of the current density that each table gives.
  [[nodiscard]] const std::vector<Position>& total_currents() const { return total_currents_; }
  /// In one part, at the points of `rule`.
  [[nodiscard]] MagneticField field(int part, const Vector<double>& potential) const;
  /// The rule that it integrates with.
  [[nodiscard]] Tabulation::Rule rule() const;

 private:
  /// By which its load is multiplied.
  [[nodiscard]] double factor_of(std::size_t conductor) const;
  void check_net_current() const;
  [[nodiscard]] Integrand integrand(const Vector<double>& potential, bool of_matrix) const;

  const MagneticModel& model_;
  const Space& space_;
  Tabulation tables_;
  AdaptiveVector remanence_;
  Constraints constraints_;
  std::vector<Position> total_currents_;
  std::vector<Vector<double>> loads_;
  Matrix<double> tangent_;
};

MagneticField magnetic_field(const MagneticModel& model, const SpaceView& space,
                             const Tabulation& tables, Device& device, const double* potential);

}  // namespace yoke
