#pragma once

#include <filesystem>

#include "yoke/physics/stencil/case.hpp"
#include "yoke/stencil/sources.hpp"

namespace yoke {

/// Throws InputError if the case is of another physics.
const StencilCase& case_to_generate(const Case& given);

/// Writes a stand-alone solver for a stencil case, and returns how many files it has. It replaces
/// only files that it wrote itself and that nobody has changed since; any other in the way is an
/// InputError, and then no file is touched.
int generate_project(const StencilCase& given, stencil::Target target,
                     const std::filesystem::path& folder);

}  // namespace yoke
