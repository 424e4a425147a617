#include "yoke/stencil/footprint.hpp"

#include "yoke/stencil/runtime/hierarchy.hpp"

namespace yoke::stencil {

Footprint footprint_of(const Problem& problem, const Plan& plan) {
  const double planes = 1.0 * problem.files.size() + plan.tables;
  const double in_double = 8.0 * laid_out(problem.domain, plan, problem.domain.cells).size;
  // The device has two iterates in double, and the host one with the source or the result.
  Footprint bytes{2 * in_double, 2 * in_double};
  if (plan.is_linear) bytes.on_device += in_double;  // The source.
  if (plan.is_single) bytes.on_device += planes * in_double;
  for (const LevelPlan& level : plan.levels) {
    // u, f and r, and the full approximation scheme's copy of u on the coarse levels.
    const double fields = plan.is_linear || &level == plan.levels.data() ? 3 : 4;
    bytes.on_device += (fields + planes) * (plan.is_single ? 4 : 8) *
                       laid_out(problem.domain, plan, level.cells).size;
  }
  return bytes;
}

}  // namespace yoke::stencil
