#include <sstream>

#include "tet_mesh.hpp"

namespace yoke::bench {

// The build turns the two text files into these strings.
extern const char* const bracket_nodes;  // x, y and z on each line
extern const char* const bracket_cells;  // Four nodes on each line, counted from zero.

namespace {

template <class Row>
std::vector<Row> read_rows(const char* table) {
  std::istringstream text(table);
  std::vector<Row> rows;
  while (text >> std::ws && !text.eof()) {
    for (auto& number : rows.emplace_back()) text >> number;
  }
  return rows;
}

}  // namespace

TetMesh bracket_mesh() {
  return {read_rows<Position>(bracket_nodes), read_rows<Tetrahedron>(bracket_cells)};
}

}  // namespace yoke::bench
