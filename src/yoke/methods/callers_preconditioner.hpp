#pragma once

#include "yoke/core/error.hpp"
#include "yoke/methods/build.hpp"

namespace yoke {

/// The caller's function, applied as it is.
class CallersPreconditioner final : public Solver<double> {
 public:
  CallersPreconditioner(MatrixOperatorPtr<double> matrix, MatrixOperatorPtr<double> function)
      : Solver(std::move(matrix)), function_(std::move(function)) {}
  void apply(const Vector<double>& b, Vector<double>& x) override { function_->apply(b, x); }
  [[nodiscard]] bool is_fixed_and_symmetric() const override { return false; }
  [[nodiscard]] bool refresh() override { return true; }

 private:
  MatrixOperatorPtr<double> function_;
};

template <class T>
SolverPtr<T> build_callers_preconditioner(const BuildRequest<T>& request) {
  if constexpr (std::is_same_v<T, double>) {
    const MatrixOperatorPtr<double>& function = request.info.callers_preconditioner;
    if (function && function->rows()->total() == request.system.rows()->total())
      return std::make_unique<CallersPreconditioner>(request.system.product, function);
  }
  throw InputError(
      "user is the function that a program gives as its preconditioner, and serves only the whole "
      "system, in double precision");
}

}  // namespace yoke
