#pragma once

#include "yoke/fem/space.hpp"
#include "yoke/sparse/operator.hpp"

namespace yoke {

/// Fixed values. The system is solved for the field less those values, so a fixed row keeps only
/// its diagonal and has a zero on the right.
class Constraints {
 public:
  explicit Constraints(const Space& space);

  /// For each of the field's rows, the condition that fixes it, or -1.
  [[nodiscard]] const Vector<Index>& conditions() const { return conditions_; }

  /// Takes the entries of fixed rows and columns out of a matrix that was just assembled.
  void impose_on(Matrix<double>& matrix);
  /// What those entries leave of the load: load - entries * field. For a field that is zero but for
  /// its fixed values, the free rows are the right-hand side. For the solution, the fixed rows are
  /// what flows out there.
  void unbalanced(const Vector<double>& load, const Vector<double>& field,
                  Vector<double>& result) const {
    taken_->residual(load, field, result);
  }
  [[nodiscard]] Vector<double> right_side(const Vector<double>& load,
                                          const Vector<double>& fixed_values) const;
  void clear_fixed(Vector<double>& x) const;

 private:
  Vector<Index> conditions_;
  MatrixOperatorPtr<double> taken_;
};

}  // namespace yoke
