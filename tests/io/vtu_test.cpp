#include <zlib.h>

#include <cstring>
#include <numeric>
#include <sstream>
#include <utility>

#include "io/gmsh_bytes.hpp"
#include "io/scratch.hpp"
#include "yoke/mesh/mesh_fields.hpp"

namespace yoke::io_test {
namespace {

using Ints = std::vector<std::int32_t>;
using Longs = std::vector<std::int64_t>;

/// The appended array that has this name in the XML.
template <class Value>
std::vector<Value> array_in(const std::string& vtu, const std::string& name) {
  const std::string attributes = vtu.substr(vtu.find("Name=\"" + name + '"'));
  const char* next = &vtu[vtu.find('_', vtu.find("<AppendedData")) + 1];
  next += std::stoull(attributes.substr(attributes.find("offset=\"") + 8));
  const auto take_size = [&] {
    std::uint64_t size = 0;
    std::memcpy(&size, std::exchange(next, next + sizeof size), sizeof size);
    return size;
  };
  std::vector<std::uint64_t> packed_sizes(take_size());
  const std::uint64_t full = take_size();
  const std::uint64_t partial = take_size();
  for (std::uint64_t& size : packed_sizes) size = take_size();

  std::vector<Value> values((packed_sizes.size() * full - (full - partial) % full) / sizeof(Value));
  auto* room = reinterpret_cast<Bytef*>(values.data());
  uLongf left = values.size() * sizeof(Value);
  for (const std::uint64_t packed : packed_sizes) {
    uLongf size = left;
    EXPECT_EQ(uncompress(room, &size, reinterpret_cast<const Bytef*>(next), packed), Z_OK);
    EXPECT_EQ(size, std::min<uLongf>(full, left));
    next += packed;
    room += size;
    left -= size;
  }
  return values;
}

class Vtu : public Scratch {
 protected:
  [[nodiscard]] std::string converted(const GmshMesh& mesh) const {
    convert(file("a.msh", gmsh_bytes(mesh)), path("a.vtu"));
    return bytes_in(path("a.vtu"));
  }
};

/// "200 010" is the points (2, 0, 0) and (0, 1, 0).
std::vector<Position> points_in(const std::string& digits) {
  std::vector<Position> points;
  std::istringstream words(digits);
  for (std::string word; words >> word;) {
    Position& point = points.emplace_back();
    for (int axis = 0; axis < 3; ++axis) point[axis] = word[axis] - '0';
  }
  return points;
}

struct KnownCell {
  int gmsh_type;
  int gmsh_nodes;
  int vtk_type;
  int vtk_nodes;
};

/// Where the manuals of Gmsh and of VTK put the nodes of a cell whose edges are 2 long.
struct KnownShape {
  int dimension;
  std::string corners;
  std::string gmsh_others;
  std::string vtk_others;
  std::vector<KnownCell> cells;
};

const std::vector<KnownShape> known_shapes{
    {0, "000", "", "", {{15, 1, 1, 1}}},
    {1, "000 200", "100", "100", {{1, 2, 3, 2}, {8, 3, 21, 3}}},
    {2, "000 200 020", "100 110 010", "100 110 010", {{2, 3, 5, 3}, {9, 6, 22, 6}}},
    {2,
     "000 200 220 020",
     "100 210 120 010 110",
     "100 210 120 010 110",
     {{3, 4, 9, 4}, {16, 8, 23, 8}, {10, 9, 28, 9}}},
    {3,
     "000 200 020 002",
     "100 110 010 001 011 101",
     "100 110 010 001 101 011",
     {{4, 4, 10, 4}, {11, 10, 24, 10}}},
    {3,
     "000 200 220 020 002 202 222 022",
     "100 010 001 210 201 120 221 021 102 012 212 122 110 101 011 211 121 112 111",
     "100 210 120 010 102 212 122 012 001 201 221 021 011 211 101 121 110 112 111",
     {{5, 8, 12, 8}, {17, 20, 25, 20}, {12, 27, 29, 27}}},
    {3,
     "000 200 020 002 202 022",
     "100 010 001 110 201 021 102 012 112 101 011 111",
     "100 110 010 102 112 012 001 201 021 101 111 011",
     {{6, 6, 13, 6}, {18, 15, 26, 15}, {13, 18, 32, 18}}},
    {3,
     "000 200 220 020 002",
     "100 010 001 210 101 120 111 011 110",
     "100 210 120 010 001 101 111 011",
     {{7, 5, 14, 5}, {19, 13, 27, 13}, {14, 14, 27, 13}}},
};

GmshMesh one_cell(const KnownShape& shape, const KnownCell& cell) {
  const std::vector<Position> points = points_in(shape.corners + " " + shape.gmsh_others);
  GmshMesh mesh{{}, {{1, cell.gmsh_type, shape.dimension, {}, {}}}, {}};
  for (int k = 0; k < cell.gmsh_nodes; ++k) {
    mesh.nodes.insert(mesh.nodes.begin(), {k + 1, points[k]});
    mesh.elements[0].nodes.push_back(k + 1);
  }
  return mesh;
}

/// Six times the volume of the tetrahedron on the first three nodes and the last corner.
double orientation(const std::vector<Position>& nodes, std::size_t corners) {
  const auto side = [&](std::size_t node, int axis) {
    return nodes[node][axis % 3] - nodes[0][axis % 3];
  };
  double volume = 0;
  for (int k = 0; k < 3; ++k) {
    volume +=
        side(corners - 1, k) * (side(1, k + 1) * side(2, k + 2) - side(1, k + 2) * side(2, k + 1));
  }
  return volume;
}

TEST_F(Vtu, EveryCellHasItsNodesWhereVtkExpectsThem) {
  for (const KnownShape& shape : known_shapes) {
    for (const KnownCell& cell : shape.cells) {
      SCOPED_TRACE(cell.gmsh_type);
      const std::string vtu = converted(one_cell(shape, cell));
      EXPECT_THAT(array_in<std::uint8_t>(vtu, "types"), ElementsAre(cell.vtk_type));
      EXPECT_EQ(array_in<std::int64_t>(vtu, "offsets"), Longs{cell.vtk_nodes});

      const auto points = array_in<Position>(vtu, "Points");
      std::vector<Position> nodes;
      for (const Index k : array_in<Index>(vtu, "connectivity")) nodes.push_back(points.at(k));
      std::vector<Position> expected = points_in(shape.corners + " " + shape.vtk_others);
      expected.resize(cell.vtk_nodes);
      ASSERT_EQ(nodes, expected);
      if (shape.dimension == 3) {
        EXPECT_GT(orientation(nodes, points_in(shape.corners).size()), 0);
      }
    }
  }
}

TEST_F(Vtu, KeepsTagsAndEveryGroupOfACell) {
  const std::string vtu = converted(square());
  EXPECT_EQ(array_in<Index>(vtu, "connectivity"), (Ints{3, 0, 1, 0, 1, 3, 0, 3, 4}));
  EXPECT_EQ(array_in<std::int64_t>(vtu, "offsets"), (Longs{1, 3, 6, 9}));
  EXPECT_EQ(array_in<std::int64_t>(vtu, "node"), (Longs{7, 2, 9, 4, 3}));
  EXPECT_EQ(array_in<std::int64_t>(vtu, "element"), (Longs{41, 12, 30, 20}));
  EXPECT_EQ(array_in<std::int32_t>(vtu, "dimension"), (Ints{0, 1, 2, 2}));
  EXPECT_EQ(array_in<std::int32_t>(vtu, "group"), (Ints{0, 1, 1, 1}));
  EXPECT_EQ(array_in<std::int32_t>(vtu, "group_2"), (Ints{0, 0, 5, 0}));
  EXPECT_EQ(vtu.find("group_3"), std::string::npos);
  EXPECT_EQ(array_in<std::int32_t>(vtu, "plate"), (Ints{1, 2}));
  EXPECT_EQ(array_in<std::int32_t>(vtu, "hot edge"), (Ints{1, 1}));
}

TEST_F(Vtu, GroupsOfOneNameStayApart) {
  GmshMesh mesh = square();
  mesh.names = {{1, 1, "wall"}, {2, 5, "wall"}};
  const std::string vtu = converted(mesh);
  EXPECT_EQ(array_in<std::int32_t>(vtu, "wall (1D, 1)"), (Ints{1, 1}));
  EXPECT_EQ(array_in<std::int32_t>(vtu, "wall (2D, 5)"), (Ints{5, 2}));
}

TEST_F(Vtu, NamesStayText) {
  GmshMesh mesh = square();
  mesh.names = {{1, 1, "<a b=\"&\">\t"}, {2, 1, "Öl 🔥"}, {2, 5, "\xd6l \x01 \xed\xa0\x80 \xc3"}};
  const std::string vtu = converted(mesh);
  EXPECT_THAT(vtu, HasSubstr("\"&#60;a b=&#34;&#38;&#34;&#62;&#9;\""));
  EXPECT_THAT(vtu, HasSubstr("\"&#214;l &#128293;\""));
  EXPECT_THAT(vtu, testing::ContainsRegex("\"&#65533;l &#65533; (&#65533;)+ &#65533;\""));
}

TEST_F(Vtu, FieldsKeepEveryBitOverSeveralBlocksOnAnyThreads) {
  const Mesh mesh = read_mesh(file("a.msh", gmsh_bytes(square())));
  Values on_nodes(15);
  Values partial_last_block(300'000);
  Values full_last_block(1 << 18);
  for (Values* values : {&on_nodes, &partial_last_block, &full_last_block}) {
    std::iota(values->begin(), values->end(), 0.1);
  }
  const Values on_cells{-0.5, 1e-300, 1e300, 1.0 / 3};
  const MeshFields fields{{{"gradient", on_nodes, 3}},
                          {{"stress", on_cells}},
                          {{"partial", partial_last_block}, {"full", full_last_block}}};
  const auto written_by = [&](int count) {
    const Threads threads(count);
    write_mesh(path("a.vtu"), mesh, fields);
    return bytes_in(path("a.vtu"));
  };
  const std::string vtu = written_by(3);
  EXPECT_TRUE(vtu == written_by(1));
  EXPECT_THAT(vtu, HasSubstr("<PointData>\n<DataArray type=\"Float64\" Name=\"gradient\" "
                             "NumberOfTuples=\"5\" NumberOfComponents=\"3\""));
  EXPECT_EQ(array_in<double>(vtu, "gradient"), on_nodes);
  EXPECT_EQ(array_in<double>(vtu, "stress"), on_cells);
  EXPECT_EQ(array_in<double>(vtu, "partial"), partial_last_block);
  EXPECT_EQ(array_in<double>(vtu, "full"), full_last_block);
}

TEST_F(Vtu, AFieldOfTheWrongLengthLeavesTheOldFile) {
  const Mesh mesh = read_mesh(file("a.msh", gmsh_bytes(square())));
  EXPECT_THROW(write_mesh(file("a.vtu", "old"), mesh, {{}, {{"short", Values(3)}}, {}}),
               std::logic_error);
  EXPECT_EQ(bytes_in(path("a.vtu")), "old");
  EXPECT_THAT(names_in_folder(), ElementsAre("a.msh", "a.vtu"));
}

}  // namespace
}  // namespace yoke::io_test
