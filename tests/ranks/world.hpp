#pragma once

#include "yoke/parts/ranks.hpp"

namespace yoke {

/// The ranks that the launcher started. Every test is collective, so none may leave early on only
/// some of them: use EXPECT, not ASSERT.
const RanksPtr& world();

}  // namespace yoke
