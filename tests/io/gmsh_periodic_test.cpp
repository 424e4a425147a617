#include <set>

#include "io/gmsh_bytes.hpp"
#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

using Pairs = std::set<std::array<FileTag, 2>>;

Values shift_along_x(double by) { return {1, 0, 0, by, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}; }

class GmshPeriodic : public Scratch, public testing::WithParamInterface<Encoding> {
 protected:
  /// Two quadrilaterals, with the nodes 1 to 3 at x = 0 and 11 to 13 at x = 2.
  static std::string bytes_of(const std::vector<GmshLink>& links) {
    const GmshMesh mesh{{{1, {0, 0, 0}},
                         {2, {0, 1, 0}},
                         {3, {0, 3, 0}},
                         {11, {2, 0, 0}},
                         {12, {2, 1, 0}},
                         {13, {2, 3, 0}}},
                        {{1, 3, 2, {}, {1, 11, 12, 2}}, {2, 3, 2, {}, {2, 12, 13, 3}}},
                        {}};
    return gmsh_bytes(mesh, GetParam()) + periodic_bytes(links, GetParam());
  }

  /// Of the last link, with 0 for a node that the file lacks.
  [[nodiscard]] Pairs pairs_of(const std::vector<GmshLink>& links) const {
    const Mesh mesh = read_mesh(file("a.msh", bytes_of(links)));
    const auto tag = [&](Index node) { return node < 0 ? 0 : mesh.node_tags[node]; };
    Pairs pairs;
    for (const auto& [copy, master] : mesh.periodic_links.at(mesh.periodic_links.size() - 1))
      pairs.insert({tag(copy), tag(master)});
    return pairs;
  }

  [[nodiscard]] std::string cause(std::string_view bytes) const {
    return message_of([&] { return read_mesh(file("a.msh", bytes)); });
  }

  const Pairs whole_side_{{11, 1}, {12, 2}, {13, 3}};
};

INSTANTIATE_TEST_SUITE_P(Gmsh, GmshPeriodic,
                         testing::Values(Encoding{2}, Encoding{2, true}, Encoding{4},
                                         Encoding{4, true}, Encoding{4, true, true},
                                         Encoding{4, true, false, 4}),
                         testing::PrintToStringParamName());

TEST_P(GmshPeriodic, ReadsPairsWithAndWithoutATransformation) {
  EXPECT_EQ(pairs_of({{1, {}, {{11, 1}, {12, 2}, {13, 3}}}}), whole_side_);
  EXPECT_EQ(pairs_of({{1, shift_along_x(2), {{11, 1}, {12, 2}}}}), (Pairs{{11, 1}, {12, 2}}));
  EXPECT_EQ(pairs_of({{1, {}, {{98, 99}}}}), (Pairs{{0, 0}}));
}

TEST_P(GmshPeriodic, FindsThePairsThatALinkLeavesOut) {
  EXPECT_EQ(pairs_of({{1, shift_along_x(2), {}}}), whole_side_);
  EXPECT_EQ(pairs_of({{1, shift_along_x(5), {}}}), Pairs{});
  // The nodes of the second were scaled, and its transformation was not.
  for (const Values& affine : {Values{}, shift_along_x(2000)}) {
    EXPECT_EQ(pairs_of({{0, {}, {{11, 1}}}, {0, {}, {{13, 3}}}, {1, affine, {{12, 2}}}}),
              whole_side_);
  }
}

TEST_P(GmshPeriodic, RefusesADamagedSection) {
  EXPECT_THAT(cause(bytes_of({{1, {1, 0, 0}, {{11, 1}}}})), HasSubstr("transformation"));
  EXPECT_THAT(cause(bytes_of({{1, shift_along_x(HUGE_VAL), {}}})), HasSubstr("finite"));
  const std::string bytes = bytes_of({{1, shift_along_x(2), {{11, 1}, {12, 2}}}});
  for (std::size_t size = bytes.find("$Periodic") + 1; size + 1 < bytes.size(); ++size)
    EXPECT_NE(cause(bytes.substr(0, size)), "(no error)") << size;
}

}  // namespace
}  // namespace yoke::io_test
