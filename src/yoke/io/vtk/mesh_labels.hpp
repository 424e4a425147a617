#pragma once

#include "yoke/mesh/mesh.hpp"
#include "yoke/mesh/mesh_fields.hpp"

namespace yoke::io {

/// A mesh's tags and groups as fields, which docs/files.md lists.
MeshFields labels_of(const Mesh& mesh);

}  // namespace yoke::io
