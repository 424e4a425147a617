#include "yoke/stencil/newton.hpp"

#include <cmath>
#include <utility>

#include "yoke/staging/solve.hpp"
#include "yoke/stencil/assembly.hpp"

namespace yoke::stencil {
namespace {

constexpr int most_steps = 50;
constexpr int most_halvings = 30;
constexpr double inner_rtol = 1e-6;

/// Infinite unless the whole system is finite.
double residual_of(const Rows& rows) {
  double squares = 0;
  for (const double value : rows.rhs.values) squares += value * value;
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return is_finite(squares) && std::ranges::all_of(rows.matrix.values, is_finite)
             ? std::sqrt(squares)
             : HUGE_VAL;
}

}  // namespace

NewtonResult solve_by_newton(const Model& model, const Analysis& analysis, const Problem& problem,
                             double rtol, const Settings& settings, RunOptions options) {
  options.ranks = single_rank();
  options.repeat = 1;
  Settings inner{{}, settings.placement};
  inner.solver.rtol = inner_rtol;
  inner.solver.allow_direct = settings.solver.allow_direct;

  const Box box = problem.domain.grid(problem.domain.cells).unknowns();
  NewtonResult result{Values(box.size())};
  Values& x = result.unknowns;
  double unit = residual_of(linearise(model, analysis, problem, x));
  for (Index row = 0; problem.initial && row < box.size(); ++row) {
    x[row] = finite_value(*problem.initial, problem.domain, corner_of(box, row));
  }
  Rows rows = linearise(model, analysis, problem, x);
  double residual = residual_of(rows);
  if (std::isinf(unit) || unit == 0) unit = residual;

  for (; result.steps < most_steps && residual > 0.01 * rtol * unit; ++result.steps) {
    yoke::Problem system;
    system.matrix = std::move(rows.matrix);
    system.rhs = std::move(rows.rhs);
    const Values change = yoke::solve(system, inner, options).x.values;
    const double before = residual;
    Values tried(x.size());
    for (int halvings = 0;; ++halvings) {
      if (halvings > most_halvings) return result;
      const double length = std::ldexp(1.0, -halvings);
      for (std::size_t row = 0; row < x.size(); ++row) tried[row] = x[row] + length * change[row];
      rows = linearise(model, analysis, problem, tried);
      residual = residual_of(rows);
      if (residual < (1 - length / 4) * before) break;
    }
    x = std::move(tried);
  }
  return result;
}

}  // namespace yoke::stencil
