#pragma once

#include <cstdint>

namespace yoke {

/// A row, column or entry within one part.
using Index = std::int32_t;
/// A row, column or entry of a whole system.
using GlobalIndex = std::int64_t;

}  // namespace yoke
