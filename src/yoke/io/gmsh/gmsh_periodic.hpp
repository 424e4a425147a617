#pragma once

#include <optional>
#include <vector>

#include "yoke/io/gmsh/gmsh_input.hpp"
#include "yoke/io/gmsh/mesh_builder.hpp"

// Gmsh's $Periodic section.
namespace yoke::io {

/// The first three rows of the matrix that takes a place on the master entity to its copy.
using Affine = std::array<std::array<double, 4>, 3>;

/// A geometric entity whose mesh is a copy of another's, as the file lists it.
struct ListedLink {
  int dimension;
  std::optional<Affine> affine;
  PeriodicLink pairs;  // The copy's node, and then the master's.
};

/// Version 2.2 has the section as text in a binary file too.
std::vector<ListedLink> read_periodic_v2(GmshInput& input, const MeshBuilder& builder);
std::vector<ListedLink> read_periodic_v4(GmshInput& input, const MeshBuilder& builder);

/// Adds the pairs that a link of sides leaves out, by their places. Gmsh lists none for a
/// transfinite surface, and a file may list a side's rim only under its own curves and points.
std::vector<PeriodicLink> completed_links(std::vector<ListedLink> listed, const Mesh& mesh);

}  // namespace yoke::io
