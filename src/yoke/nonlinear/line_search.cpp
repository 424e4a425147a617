#include "yoke/nonlinear/line_search.hpp"

#include <array>
#include <cmath>

namespace yoke {

bool backtrack(double at_start, const TryStep& try_step) {
  constexpr int most_halvings = 30;
  for (int halvings = 0; halvings <= most_halvings; ++halvings) {
    const double length = std::ldexp(1.0, -halvings);
    if (try_step(length) < (1 - length / 4) * at_start) return true;
  }
  return false;
}

bool minimise_energy(double at_start, const TryStep& try_step) {
  constexpr int most_tries = 20;
  // A step is good enough once the energy's slope along it has fallen to this share.
  constexpr double slope_share = 0.3;
  // The minimum lies between these two lengths.
  std::array<double, 2> lengths{0, 1};
  std::array<double, 2> descents{at_start, 0};
  double length = 1;
  for (int tries = 0; at_start > 0 && tries < most_tries; ++tries) {
    const double descent = try_step(length);
    if (std::fabs(descent) <= slope_share * at_start || (tries == 0 && descent > 0)) return true;
    const int end = descent > 0 ? 0 : 1;
    lengths[end] = length, descents[end] = descent;
    // A slope that bends sharply, as where iron saturates, would keep a plain secant at one end.
    length = std::lerp(lengths[0], lengths[1],
                       std::fmin(std::fmax(descents[0] / (descents[0] - descents[1]), 0.3), 0.7));
  }
  return false;
}

}  // namespace yoke
