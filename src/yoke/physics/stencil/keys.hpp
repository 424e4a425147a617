#pragma once

#include "yoke/core/entry.hpp"
#include "yoke/physics/case/case.hpp"

namespace yoke {

/// Reads and checks all of the case but its settings. Paths in it start from `folder`.
void read_stencil(const Entry& top, const std::filesystem::path& folder, Case& read);

}  // namespace yoke
