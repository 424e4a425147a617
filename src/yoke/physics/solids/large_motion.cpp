#include "yoke/physics/solids/large_motion.hpp"

#include <fmt/format.h>

namespace yoke {

void warn_of_large_motion(double slope, Report& report) {
  // A linear strain lacks half the square of the slope, which here is a twentieth of the slope.
  constexpr double most_linear_slope = 0.1;
  if (!(slope > most_linear_slope) || report.status == Status::not_converged) return;
  report.warnings.push_back(fmt::format(
      "the deflection is too large for a linear theory: strains or rotations reach {:.2g}, and it "
      "holds only below about {}. Are the loads, the moduli and the mesh in the same units?",
      slope, most_linear_slope));
}

}  // namespace yoke
