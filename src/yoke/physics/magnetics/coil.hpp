#pragma once

#include <optional>

#include "yoke/mesh/mesh.hpp"
#include "yoke/physics/case/given.hpp"

namespace yoke {

/// An open coil has an inlet and an outlet, and a closed one an axis.
struct CoilTable : NamedGroup {
  double ampere_turns = 0;
  double turns = 1;
  std::optional<NamedGroup> inlet;
  std::optional<NamedGroup> outlet;
  std::optional<Position> axis;  // A direction, through the coil's centroid. It is not zero.
};

}  // namespace yoke
