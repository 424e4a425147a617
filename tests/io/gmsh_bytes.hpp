#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "yoke/mesh/mesh.hpp"

// Writes Gmsh's formats from their description, with none of the reader's code.
namespace yoke::io_test {

struct GmshNode {
  FileTag tag;
  Position position;
};

struct GmshElement {
  FileTag tag;
  int type;
  int dimension;
  std::vector<int> groups;
  std::vector<FileTag> nodes;
};

struct GmshMesh {
  std::vector<GmshNode> nodes;
  std::vector<GmshElement> elements;
  std::vector<PhysicalGroup> names;
};

struct GmshLink {
  int dimension;
  std::vector<double> affine;  // Empty, or 16 by rows.
  std::vector<std::array<FileTag, 2>> pairs;
};

struct Encoding {
  int version = 4;
  bool binary = false;
  bool swapped = false;
  int size_bytes = 8;
  bool parametric = false;
};

std::ostream& operator<<(std::ostream& stream, const Encoding& encoding);

std::string gmsh_bytes(const GmshMesh& mesh, const Encoding& encoding = {});

/// A $Periodic section, to follow a mesh of the same encoding.
std::string periodic_bytes(const std::vector<GmshLink>& links, Encoding encoding);

/// Two triangles, an edge and a corner, with an unused node and tags in no order. One triangle is
/// in two groups and the corner in none; one group has no name and one no cell.
GmshMesh square();

}  // namespace yoke::io_test
