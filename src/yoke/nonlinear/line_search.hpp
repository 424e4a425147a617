#pragma once

#include <functional>

namespace yoke {

/// Evaluates the merit of a step, which is this multiple of Newton's direction.
using TryStep = std::function<double(double length)>;

/// Returns whether the last length that it tried is acceptable. `at_start` is the merit at length
/// zero. Each search says what it takes the merit to be, and tries the full step first.
using LineSearch = bool (*)(double at_start, const TryStep& try_step);

/// The merit is the norm of the residual. The step is halved until that has fallen enough: Armijo,
/// "Minimization of functions having Lipschitz continuous first partial derivatives".
bool backtrack(double at_start, const TryStep& try_step);

/// For equations that minimise a convex energy. The merit is the rate at which the energy falls
/// along the direction, and regula falsi looks for a length at which that is nearly zero.
bool minimise_energy(double at_start, const TryStep& try_step);

}  // namespace yoke
