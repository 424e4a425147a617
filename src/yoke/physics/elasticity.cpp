#include "yoke/physics/elasticity.hpp"

#include "yoke/core/error.hpp"

namespace yoke {

Outcome solve_elasticity(const Case& given, const Mesh& /*mesh*/, const RunOptions& /*options*/,
                         Deliveries /*deliveries*/) {
  throw InputError(given.name + ": elasticity is not in this version of Yoke");
}

}  // namespace yoke
