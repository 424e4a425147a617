#include "yoke/stencil/newton.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "yoke/nonlinear/newton.hpp"
#include "yoke/staging/solve.hpp"
#include "yoke/stencil/assembly.hpp"

namespace yoke::stencil {
namespace {

/// Infinite unless the whole system is finite.
double residual_of(const Rows& rows) {
  double squares = 0;
  for (const double value : rows.rhs.values) squares += value * value;
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return is_finite(squares) && std::ranges::all_of(rows.matrix.values, is_finite)
             ? std::sqrt(squares)
             : HUGE_VAL;
}

/// A stencil's equations as sparse rows on the host. The merit of a step is the residual's norm.
class AssembledStencil final : public NonlinearSystem {
 public:
  using Linearise = std::function<Rows(const Values& x)>;

  /// `x` is the iterate, and must outlive it.
  AssembledStencil(Linearise linearise, Values& x, const Settings& settings, RunOptions options)
      : linearise_(std::move(linearise)),
        options_(std::move(options)),
        linear_settings_{{}, settings.placement},
        x_(x),
        rows_(linearise_(x)),
        residual_(residual_of(rows_)) {
    options_.ranks = single_rank();
    options_.repeat = 1;
    linear_settings_.solver.allow_direct = settings.solver.allow_direct;
  }

  double residual_norm() override { return residual_; }
  double merit() override { return residual_; }

  bool find_direction(double forcing_term) override {
    yoke::Problem system;
    system.matrix = std::move(rows_.matrix);
    system.rhs = std::move(rows_.rhs);
    linear_settings_.solver.rtol = forcing_term;
    direction_ = yoke::solve(system, linear_settings_, options_).x.values;
    return true;  // The line search judges even one that did not converge.
  }

  double try_step(double length) override {
    trial_.resize(x_.size());
    for (std::size_t row = 0; row < x_.size(); ++row)
      trial_[row] = x_[row] + length * direction_[row];
    rows_ = linearise_(trial_);
    return trial_residual_ = residual_of(rows_);
  }

  void accept_step() override {
    x_ = std::exchange(trial_, {});
    direction_ = Values();
    residual_ = trial_residual_;
  }

 private:
  Linearise linearise_;
  RunOptions options_;
  Settings linear_settings_;
  Values& x_;
  Rows rows_;  // The Jacobian and the residual, at the last point that was tried.
  double residual_;
  Values direction_;
  Values trial_;
  double trial_residual_ = 0;
};

}  // namespace

NewtonSolution solve_with_jacobians(const Model& model, const Analysis& analysis,
                                    const Problem& problem, double rtol, const Settings& settings,
                                    RunOptions options) {
  const auto rows_at = [&](const Values& x) { return linearise(model, analysis, problem, x); };
  const Box box = problem.domain.grid(problem.domain.cells).unknowns();
  Values x(box.size());
  // The tolerance is relative to the residual of zero or, if that is of no use, of the start.
  double unit = residual_of(rows_at(x));
  for (Index row = 0; problem.initial && row < box.size(); ++row) {
    x[row] = finite_value(*problem.initial, problem.domain, corner_of(box, row));
  }
  AssembledStencil system(rows_at, x, settings, std::move(options));
  if (std::isinf(unit) || unit == 0) unit = system.residual_norm();

  const NewtonResult result =
      solve_by_newton(system, {.limits = {.tolerance = 0.01 * rtol * unit},
                               .line_search = backtrack,
                               .forcing_term = [](double) { return 1e-6; }});
  const int failed_steps = result.stop == NewtonStop::no_descent ? 1 : 0;
  return {std::move(x), static_cast<int>(result.history.size()) - failed_steps};
}

}  // namespace yoke::stencil
