#pragma once

#include <span>

#include "yoke/physics/case/physics.hpp"

namespace yoke {

/// Every physics, in the order in which messages list them.
std::span<const Physics> physics_table();

}  // namespace yoke
