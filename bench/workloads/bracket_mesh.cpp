#include <cstring>
#include <sstream>

#include "tet_mesh.hpp"

namespace yoke::bench {

// The build turns bracket.msh into this string. Its nodes are numbered from one, without gaps.
extern const char* const bracket_text;

TetMesh bracket_mesh() {
  constexpr int gmsh_tetrahedron = 4;
  std::istringstream text(std::strstr(bracket_text, "$Nodes"));
  std::string word;
  int count = 0;
  std::vector<Position> nodes;
  for (text >> word >> count; count > 0; --count) {
    text >> word;
    for (double& coordinate : nodes.emplace_back()) text >> coordinate;
  }
  std::vector<Tetrahedron> cells;
  for (text >> word >> word >> count; count > 0; --count) {
    int type = 0;
    text >> word >> type >> word >> word >> word;
    if (type == gmsh_tetrahedron) {
      for (auto& node : cells.emplace_back()) text >> node, --node;
    }
    std::getline(text, word);
  }
  return {nodes, cells};
}

}  // namespace yoke::bench
