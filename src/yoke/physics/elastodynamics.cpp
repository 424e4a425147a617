#include "yoke/physics/elastodynamics.hpp"

#include "yoke/core/error.hpp"

namespace yoke {

Outcome solve_elastodynamics(const Case& given, const Mesh& /*mesh*/, const RunOptions& /*options*/,
                             Deliveries /*deliveries*/) {
  throw InputError(given.name + ": elastodynamics is not in this version of Yoke");
}

}  // namespace yoke
