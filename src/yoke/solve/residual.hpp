#pragma once

#include "yoke/solve/system_profile.hpp"

namespace yoke {

inline constexpr double unit_roundoff = 0x1p-53;

/// The norms that a residual is measured against: as it is, and with scaled rows.
struct ResidualUnits {
  double plain = 1;
  double scaled = 1;
};

/// A true residual in such units.
struct ResidualSize {
  struct Norm {
    double residual = 0;
    double excess = 0;  // The part that rounding cannot explain.
  };
  Norm plain;
  Norm scaled;       // With each row divided by its largest entry.
  double terms = 0;  // The norm of |A||x| + |b|, with scaled rows.

  [[nodiscard]] bool is_finite() const { return std::isfinite(plain.residual + scaled.residual); }
};

/// Collective: r = b - A x, for the system as given. With `drops_noise`, r gets a zero where it is
/// only rounding.
ResidualSize measure_residual(const SystemProfile& profile, const Vector<double>& b,
                              const Vector<double>& x, Vector<double>& r, ResidualUnits units,
                              bool drops_noise = false);

/// Collective: r = b - A x, right even where A x cancels b in all digits, unless A is a function.
/// r may be b.
void accurate_residual(const SystemProfile& profile, const Vector<double>& b,
                       const Vector<double>& x, Vector<double>& r);

/// Collective: what rounding the entries may add to A x, in units of the roundoff.
void imitate_rounding(const SystemProfile& profile, const Vector<double>& x, Vector<double>& r);

}  // namespace yoke
