#pragma once

#include <map>
#include <optional>
#include <utility>

#include "yoke/io/gmsh/gmsh_input.hpp"
#include "yoke/io/gmsh/mesh_builder.hpp"

// Each function reads what lies between the first and the last line of a section.
namespace yoke::io {

void read_physical_names(GmshInput& input, MeshBuilder& builder);

void read_nodes_v2(GmshInput& input, MeshBuilder& builder, bool parametric);
void read_elements_v2(GmshInput& input, MeshBuilder& builder);

/// The group set of each geometric entity, by dimension and tag. A cut between partitions has
/// none, and its cells are left out.
using Entities = std::map<std::pair<int, int>, std::optional<Index>>;

void read_entities(GmshInput& input, MeshBuilder& builder, Entities& entities, bool partitioned);
void read_nodes_v4(GmshInput& input, MeshBuilder& builder);
void read_elements_v4(GmshInput& input, MeshBuilder& builder, const Entities& entities);

}  // namespace yoke::io
