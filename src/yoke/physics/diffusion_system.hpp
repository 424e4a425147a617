#pragma once

#include "yoke/fem/constraints.hpp"
#include "yoke/fem/tabulation.hpp"
#include "yoke/physics/diffusion_model.hpp"

namespace yoke {

/// The equations of a diffusion case on its devices. An implicit stage of a time step has
/// du/dt = rate * (u - past). All of it is collective, and a formula with a value that is not
/// allowed throws InputError.
class DiffusionSystem {
 public:
  /// The first two must outlive it. `rate` is zero for a steady case.
  DiffusionSystem(const DiffusionModel& model, const Space& space, double rate);

  /// Assembles what is not yet right for this time. Returns whether the matrix has new values.
  bool advance_to(double time, const Vector<double>& past);

  /// For the field less its fixed values.
  [[nodiscard]] const Matrix<double>& matrix() const { return matrix_; }
  [[nodiscard]] Vector<double> right_side() const {
    return constraints_.right_side(whole_load(), fixed_values_);
  }
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] const Vector<double>& fixed_values() const { return fixed_values_; }
  [[nodiscard]] const Constraints& constraints() const { return constraints_; }

  [[nodiscard]] Vector<double> interpolate(const GivenFormula& formula) const;
  /// Inward, through each of so many boundaries.
  [[nodiscard]] std::vector<double> flows(const Vector<double>& field, int boundaries) const;

 private:
  void integrate(unsigned slots, Matrix<double>* matrix, Vector<double>* load) const;
  [[nodiscard]] const Vector<double>& whole_load() const {
    return rate_ > 0 ? load_with_past_ : load_;
  }

  const DiffusionModel& model_;
  const Space& space_;
  double rate_;
  double time_ = 0;
  Tabulation tables_;
  Constraints constraints_;
  Matrix<double> matrix_;
  Matrix<double> inertia_;  // The capacity's part of it.
  MatrixOperatorPtr<double> times_inertia_;
  Vector<double> load_;
  Vector<double> load_with_past_;
  Vector<double> fixed_values_;
};

}  // namespace yoke
