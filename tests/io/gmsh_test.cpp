#include <cmath>
#include <sstream>

#include "io/gmsh_bytes.hpp"
#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

using Lines = std::vector<std::string>;

/// Each cell as "tag: node tags; dimension/number=name of each group".
Lines cells_of(const Mesh& mesh) {
  Lines cells;
  for (const CellBlock& block : mesh.blocks) {
    for (Index cell = 0; cell < block.cells(); ++cell) {
      std::ostringstream text;
      text << block.tags[cell] << ':';
      for (const Index node : block.nodes_of(cell)) text << ' ' << mesh.node_tags[node];
      for (const Index group : mesh.group_sets[block.group_set_of[cell]]) {
        const auto& [dimension, number, name] = mesh.groups[group];
        text << "; " << dimension << '/' << number << '=' << name;
      }
      cells.push_back(text.str());
    }
  }
  return cells;
}

void expect_square(const Mesh& mesh) {
  EXPECT_EQ(cells_of(mesh), (Lines{"41: 4", "12: 7 2; 1/1=hot edge",
                                   "30: 7 2 4; 2/1=plate; 2/5=", "20: 7 4 3; 2/1=plate"}));
  EXPECT_EQ(mesh.node_tags, (std::vector<FileTag>{7, 2, 9, 4, 3}));
  EXPECT_EQ(mesh.positions,
            (std::vector<Position>{{0, 0, 0}, {1.5, 0, 0}, {9, 9, 9}, {1.5, 1, 0}, {0, 1, -0.1}}));
  EXPECT_EQ(mesh.blocks.size(), 3U);
  EXPECT_EQ(mesh.group_sets.size(), 4U);
  ASSERT_EQ(mesh.groups.size(), 4U);
  EXPECT_EQ(mesh.groups.back().name, "void");
}

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  EXPECT_NE(text.find(old), std::string::npos) << old;
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + fresh.size())) {
    text.replace(at, old.size(), fresh);
  }
  return text;
}

class Gmsh : public Scratch {
 protected:
  [[nodiscard]] Mesh read(std::string_view bytes) const { return read_mesh(file("a.msh", bytes)); }

  [[nodiscard]] std::string cause(std::string_view bytes) const {
    return message_of([&] { return read(bytes); });
  }

  void expect_refusal(std::string_view bytes, const std::string& words) const {
    EXPECT_THAT(cause(bytes), HasSubstr(words));
  }
};

class EachEncoding : public Gmsh, public testing::WithParamInterface<Encoding> {
 protected:
  static std::string bytes_of(const GmshMesh& mesh) { return gmsh_bytes(mesh, GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(Gmsh, EachEncoding,
                         testing::Values(Encoding{2}, Encoding{2, true}, Encoding{2, true, true},
                                         Encoding{4}, Encoding{4, true}, Encoding{4, true, true},
                                         Encoding{4, true, false, 4}),
                         testing::PrintToStringParamName());

TEST_P(EachEncoding, GivesTheSameMesh) {
  expect_square(read(bytes_of(square())));
  expect_square(read(gzipped(bytes_of(square()))));
}

TEST_P(EachEncoding, DropsParametricCoordinates) {
  Encoding encoding = GetParam();
  encoding.parametric = true;
  expect_square(read(gmsh_bytes(square(), encoding)));
}

TEST_P(EachEncoding, PassesOverUnknownSections) {
  const std::string unknown = "$Data\n$Nodes\n" + std::string(9, '\0') + "\n$EndData2\n$EndData\n";
  const std::string bytes = replaced(bytes_of(square()), "$Elements", unknown + "$Elements");
  expect_square(read("$Comments\nby hand\n$EndComments\n" + bytes + unknown));
}

TEST_P(EachEncoding, NeedsNoGroups) {
  const Mesh mesh = read(bytes_of({square().nodes, {{1, 1, 1, {}, {3, 2}}}, {}}));
  EXPECT_EQ(cells_of(mesh), Lines{"1: 3 2"});
  EXPECT_TRUE(mesh.groups.empty());
}

TEST_P(EachEncoding, FindsNodesWhoseTagsAreFarApart) {
  GmshMesh mesh{
      {{2'000'000'000, {}}, {5, {}}, {70'000, {}}}, {{1, 1, 1, {}, {5, 2'000'000'000}}}, {}};
  EXPECT_EQ(cells_of(read(bytes_of(mesh))), Lines{"1: 5 2000000000"});
  for (const FileTag absent : {4, 6, 2'000'000'001}) {
    mesh.elements[0].nodes[0] = absent;
    expect_refusal(bytes_of(mesh), "element 1 has the node " + std::to_string(absent));
  }
  mesh.nodes[2].tag = 5;
  expect_refusal(bytes_of(mesh), "node 5 is listed twice");
}

TEST_P(EachEncoding, RefusesAnUnknownOrRepeatedNode) {
  GmshMesh mesh = square();
  for (const FileTag absent : {1, 5, 10}) {
    mesh.elements[2].nodes[1] = absent;
    expect_refusal(bytes_of(mesh), "element 20 has the node " + std::to_string(absent));
  }
  mesh.nodes[2].tag = 3;
  expect_refusal(bytes_of(mesh), "node 3 is listed twice");
}

TEST_P(EachEncoding, RefusesACoordinateThatIsNotFinite) {
  for (const double value : {NAN, -INFINITY}) {
    GmshMesh mesh = square();
    mesh.nodes[3].position[1] = value;
    EXPECT_THAT(cause(bytes_of(mesh)),
                AllOf(HasSubstr(GetParam().binary ? "node 4" : "line "), HasSubstr("finite")));
  }
}

TEST_P(EachEncoding, RefusesAnElementOfThirdOrder) {
  GmshMesh mesh = square();
  mesh.elements[1] = {12, 26, 1, {}, {7, 2, 4, 3}};
  expect_refusal(bytes_of(mesh), "the element type 26 is not supported");
}

TEST_P(EachEncoding, RefusesEveryTruncation) {
  const std::string bytes = bytes_of(square());
  for (std::size_t length = 1; length + 1 < bytes.size(); ++length) {
    EXPECT_THAT(cause(bytes.substr(0, length)),
                testing::ContainsRegex("a.msh: (line|byte) [0-9]+: "))
        << length;
  }
  const std::string packed = gzipped(bytes);
  expect_refusal(packed.substr(0, packed.size() - 2), "truncated");
}

TEST_P(EachEncoding, ADamagedByteGivesARefusalOrAConsistentMesh) {
  const std::string bytes = bytes_of(square());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    for (const char damage : {'\0', '9', '\xff'}) {
      std::string damaged = bytes;
      damaged[at] = damage;
      try {
        const Mesh mesh = read(damaged);
        for (const CellBlock& block : mesh.blocks) {
          ASSERT_EQ(std::ssize(block.nodes), block.cells() * block.type.nodes()) << at;
          for (const Index node : block.nodes) ASSERT_TRUE(node >= 0 && node < mesh.nodes()) << at;
        }
      } catch (const InputError& error) {
        ASSERT_THAT(error.what(), testing::ContainsRegex("a.msh: (line|byte) [0-9]+: "));
      }
    }
  }
}

TEST_F(Gmsh, ReadsTextAsEditorsSaveIt) {
  for (const int version : {2, 4}) {
    const std::string text = gmsh_bytes(square(), {version});
    expect_square(read("\xEF\xBB\xBF" + replaced(text, "\n", "\r\n")));
    const std::string spaced = replaced(text, "\n", " \n\n\t");
    expect_square(read("\n" + spaced));
    expect_square(read(text.substr(0, text.size() - 1)));
  }
}

TEST_F(Gmsh, ReadsWhatOtherWritersOfVersion4Do) {
  const std::string text = gmsh_bytes(square());
  expect_square(read(replaced(text, "7\n2\n9\n4\n3\n", "7 2 9\n4 3\n")));
  expect_square(read(replaced(text, "\n2 0 0 0", "\n2 1.797693134862316e+308 0 0")));
  expect_square(read(replaced(text, " 2 5 1 ", " 3 -5 1 5 ")));
  EXPECT_EQ(cells_of(read(replaced(text, "Entities", "Unknown"))),
            (Lines{"41: 4", "12: 7 2", "30: 7 2 4", "20: 7 4 3"}));
}

TEST_F(Gmsh, ReadsTagsBeyond32Bits) {
  const GmshMesh mesh{{{1LL << 40, {}}}, {{1LL << 41, 15, 0, {}, {1LL << 40}}}, {}};
  for (const bool binary : {false, true}) {
    EXPECT_EQ(cells_of(read(gmsh_bytes(mesh, {4, binary}))), Lines{"2199023255552: 1099511627776"});
  }
}

TEST_F(Gmsh, ANameReachesToItsLastQuote) {
  GmshMesh mesh = square();
  mesh.names = {{1, 1, R"( 2" pipe # 5% $End )"}};
  EXPECT_EQ(read(gmsh_bytes(mesh)).groups[0].name, mesh.names[0].name);
}

TEST_F(Gmsh, Version2MergesRepeatsInAnyOrderAndTakesAnyNumberOfTags) {
  EXPECT_EQ(cells_of(read("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
                          "$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 2 0 0\n$EndNodes\n$Elements\n5\n"
                          "1 1 1 6 1 2\n2 1 5 4 1 2 1 -2 2 1\n3 1 0 1 3\n4 1 2 6 1 1 2\n"
                          "5 1 2 4 1 2 3\n$EndElements\n")),
            (Lines{"1: 1 2; 1/4=; 1/6=", "3: 1 3", "5: 2 3; 1/4="}));
}

TEST_F(Gmsh, Version2MergesOnlyRepeatsInALargeMesh) {
  constexpr int cells = 30'000;
  GmshMesh chain{{{0, {}}}, {}, {}};
  for (int k = 1; k <= cells; ++k) {
    chain.nodes.push_back({k, {1.0 * k, 0, 0}});
    chain.elements.push_back({k, 1, 1, {1, 2 + k % 3}, {k - 1, k}});
  }
  const Lines merged = cells_of(read(gmsh_bytes(chain, {2})));
  EXPECT_EQ(std::ssize(merged), cells);
  EXPECT_TRUE(merged == cells_of(read(gmsh_bytes(chain, {4}))));
}

TEST_F(Gmsh, APartitionedMeshKeepsItsGroupsAndLosesTheCuts) {
  EXPECT_EQ(cells_of(read("$MeshFormat\n4.1 0 8\n$EndMeshFormat\n"
                          "$Entities\n0 1 0 0\n1 0 0 0 2 0 0 1 7 0\n$EndEntities\n"
                          "$PartitionedEntities\n2\n1\n4 1\n1 2 0 0\n1 1 1 2 1 2 1 0 0 1 7\n"
                          "2 1 1 1 1 0 0 0 1 0 0 1 7 1 -1\n3 1 1 1 2 1 0 0 2 0 0 1 7 1 1\n"
                          "$EndPartitionedEntities\n"
                          "$Nodes\n1 3 1 3\n1 2 0 3\n1\n2\n3\n0 0 0\n1 0 0\n2 0 0\n$EndNodes\n"
                          "$Elements\n3 3 1 3\n0 1 15 1\n3 2\n1 2 1 1\n1 1 2\n1 3 1 1\n2 2 3\n"
                          "$EndElements\n")),
            (Lines{"1: 1 2; 1/7=", "2: 2 3; 1/7="}));
}

TEST_F(Gmsh, NamesTheLineAndTheCause) {
  struct Damage {
    int version;
    const char* old;
    const char* fresh;
    const char* message;
  };
  for (const auto& [version, old, fresh, message] : std::initializer_list<Damage>{
           {4, "4.1 0 8", "4 0 8", "line 2: version '4' of the format is not supported"},
           {2, "2.2 0 8", "2.1 0 8", "line 2: version '2.1'"},
           {2, "$MeshFormat", "$NOD", "line 1: version '1'"},
           {2, "$MeshFormat", "$Mesh", "line 1: a Gmsh mesh must start with the line $MeshFormat"},
           {2, "2.2 0 8", "2.2 1 4", "line 2: the data size 4 is not supported"},
           {2, "2.2 0 8", "2.2 1 8", "byte 20: the mark of the byte order is damaged"},
           {2, "\"plate\"", "\"plate", "line 6: expected a dimension, a number and a name"},
           {2, "$PhysicalNames", "PhysicalNames", "line 9: '$EndPhysicalNames' ends a section"},
           {2, "$PhysicalNames", "$Names", "line 4: the section 'Names' never ends"},
           {2, "Nodes\n5", "Nodes\n6", "line 17: '$EndNodes' comes early"},
           {2, "Nodes\n5", "Nodes\n4", "line 16: expected $EndNodes but found '3 0 1 -0.1'"},
           {2, "Nodes\n5", "Nodes\n2000000000", "line 11: the rest of the file is too short"},
           {2, "Nodes\n5", "Nodes\n-5", "line 11: the count -5 is out of range"},
           {2, "Elements\n5", "Elements\n9000000000000", "line 19: the rest of the file is too"},
           {2, "2 1.5 0 0", "2 1,5 0 0", "line 13: '1,5' is not a number"},
           {2, "2 1.5 0 0", "2 1.5 0", "line 13: the coordinate is missing"},
           {2, "1 1 7 4 3", "1 1 7 4", "line 22: the node tag is missing"},
           {2, "1 1 7 4 3", "1 1 7 4 3 2", "line 22: unexpected '2'"},
           {2, "Nodes", "Points", "line 18: $Nodes must come before $Elements"},
           {2, "Elements", "Cells", "line 25: the file ends with no elements"},
           {2, "$Elements", "$Nodes", "line 18: a second $Nodes"},
           {2, "$EndElements", "$EndElements\n$Elements", "line 26: a second $Elements"},
           {4, "$EndElements", "$EndElements\n$Entities", "$Entities must come before $Elements"},
           {4, " 2 5 1 ", " 2000000000 5 1 ", "line 14: the rest of the file is too short"},
           {4, "1 5 1 99", "1 4 1 99", "line 19: the blocks hold more nodes than"},
           {4, "1 5 1 99", "1 6 1 99", "the blocks lack 1 of the nodes"},
           {4, "4 4 1 99", "4 5 1 99", "the blocks lack 1 of the elements"},
           {4, "2 3 2 1\n", "2 8 2 1\n", "line 37: $Entities does not list the entity 8"},
           {4, "2 3 2 1\n", "2 3 4 1\n", "line 37: an entity of dimension 2 has elements of"},
       }) {
    expect_refusal(replaced(gmsh_bytes(square(), {version}), old, fresh), message);
  }
  expect_refusal("", "a.msh: the file is empty");
  expect_refusal("(0 \"A Fluent mesh\")\n", "a.msh: line 1: this is not a Gmsh mesh");
}

TEST_F(Gmsh, ChecksABinaryCountAgainstWhatGzipReallyHolds) {
  std::string bytes = gmsh_bytes(square(), {4, true});
  const std::size_t count = bytes.find("$Nodes\n") + 7 + 8;
  bytes[count] = bytes[count + 7] = 0;
  bytes[count + 3] = bytes[count + 4] = 1;  // Over four billion in either byte order.
  expect_refusal(gzipped(bytes),
                 "byte " + std::to_string(count) + ": the rest of the file is too short");
}

}  // namespace
}  // namespace yoke::io_test
