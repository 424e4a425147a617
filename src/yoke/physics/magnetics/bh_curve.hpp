#pragma once

#include <numbers>

#include "yoke/device/kernel.hpp"

namespace yoke {

inline constexpr double vacuum_permeability = 4e-7 * std::numbers::pi;

/// A row of a B-H table. The first is the origin, and both columns ascend.
struct BhKnot {
  double b;
  double h;
  double slope;   // dH/dB, above zero, and such that the cubic between two knots is monotone.
  double energy;  // The integral of H dB up to here.
};

struct BhState {
  double reluctivity;  // H / B
  double slope;
  double energy;
};

/// Cubic between the knots, and with the slope of the vacuum beyond the last.
YOKE_KERNEL BhState bh_state(const BhKnot* knots, int count, double b) {
  int k = 0;
  for (int end = count; end - k > 1;) (knots[(k + end) / 2].b <= b ? k : end) = (k + end) / 2;
  const BhKnot low = knots[k];
  double c1 = 1 / vacuum_permeability;
  double c2 = 0;
  double c3 = 0;
  if (k + 1 < count) {
    const double width = knots[k + 1].b - low.b;
    const double mean = (knots[k + 1].h - low.h) / width;
    c1 = low.slope;
    c2 = (3 * mean - 2 * c1 - knots[k + 1].slope) / width;
    c3 = (c1 + knots[k + 1].slope - 2 * mean) / (width * width);
  }
  const double s = b - low.b;
  const double secant = c1 + s * (c2 + s * c3);
  return {k == 0 ? secant : (low.h + s * secant) / b, c1 + s * (2 * c2 + 3 * s * c3),
          low.energy + s * (low.h + s * (c1 / 2 + s * (c2 / 3 + s * c3 / 4)))};
}

}  // namespace yoke
