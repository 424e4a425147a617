#pragma once

#include <filesystem>

#include "yoke/physics/case/case.hpp"
#include "yoke/stencil/sources.hpp"

namespace yoke {

/// Writes a stand-alone solver for a stencil case, and returns how many files it has. It replaces
/// only files that it wrote itself and that nobody has changed since; any other in the way is an
/// InputError, and then no file is touched.
int generate_project(const Case& given, stencil::Target target,
                     const std::filesystem::path& folder);

}  // namespace yoke
