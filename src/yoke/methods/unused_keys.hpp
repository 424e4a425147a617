#pragma once

#include "yoke/core/settings.hpp"

namespace yoke {

/// The outermost solver without the keys, at any depth, that its methods do not read.
SolverSettings without_unused_keys(const SolverSettings& solver);

/// Names the keys of `wanted` that had no effect on `used`, which is `wanted` with all that `auto`
/// chose. Nothing if there are none.
std::optional<std::string> warning_of_unused_keys(const SolverSettings& wanted,
                                                  const SolverSettings& used);

}  // namespace yoke
