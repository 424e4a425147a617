#include "yoke/nonlinear/newton.hpp"

#include <cmath>
#include <optional>

namespace yoke {
namespace {

/// Returns why the iterate could not move, if it could not.
std::optional<NewtonStop> take_newton_step(NonlinearSystem& system, const NewtonSettings& settings,
                                           double residual) {
  if (!system.find_direction(settings.forcing_term(residual))) return NewtonStop::no_direction;
  const TryStep try_step = [&](double length) { return system.try_step(length); };
  if (!settings.line_search(system.merit(), try_step)) return NewtonStop::no_descent;
  system.accept_step();
  return std::nullopt;
}

}  // namespace

NewtonResult solve_by_newton(NonlinearSystem& system, const NewtonSettings& settings) {
  const NewtonLimits& limits = settings.limits;
  std::vector<double> history;
  double residual = system.residual_norm();
  while (std::ssize(history) < limits.min_steps ||
         (residual > limits.tolerance && std::ssize(history) < limits.max_steps)) {
    const std::optional<NewtonStop> failure = take_newton_step(system, settings, residual);
    history.push_back(residual = system.residual_norm());
    if (failure) return {*failure, residual, history};
  }
  const NewtonStop stop = std::isnan(residual)          ? NewtonStop::not_a_number
                          : residual > limits.tolerance ? NewtonStop::max_steps
                                                        : NewtonStop::tolerance;
  return {stop, residual, history};
}

}  // namespace yoke
