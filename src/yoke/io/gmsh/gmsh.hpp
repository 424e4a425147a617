#pragma once

#include <string_view>

#include "yoke/io/streams/input_file.hpp"
#include "yoke/mesh/mesh.hpp"

namespace yoke::io {

/// Whether the first bytes of a file are those of a Gmsh mesh.
bool starts_as_gmsh(std::string_view head);

/// Reads version 2.2 or 4.1, ASCII or binary.
Mesh read_gmsh(InputFile& file);

}  // namespace yoke::io
