#include "yoke/fem/transfer.hpp"

#include "fem/meshes.hpp"
#include "support/places.hpp"

namespace yoke {
namespace {

std::vector<double> linear_field_on(const Space& space) {
  std::vector<double> values;
  for (int p = 0; p < space.rows()->parts(); ++p) {
    for (Index row = 0; row < space.rows()->rows(p); ++row) {
      values.push_back(1 + inner(space.position(p, row), Position{2, 3, 5}));
    }
  }
  return values;
}

YOKE_SUITE(Interpolation, every_place());

TEST_P(Interpolation, KeepsALinearFieldBetweenAnyTwoSpaces) {
  using enum ElementKind;
  for (const Filling filling : {Filling::plane_mix, Filling::tetrahedra}) {
    const bool is_plane = filling == Filling::plane_mix;
    const Domain domain(scrambled_mesh(filling, is_plane ? 2 : 1), std::array{1.0}, "mesh");
    for (const ElementKind to : {linear, quadratic, nonconforming}) {
      const Numbering fine(domain, to, 1);
      const Space fine_space(fine, layout(fine.unknowns()));
      const std::vector<double> expected = linear_field_on(fine_space);
      for (const ElementKind from : {linear, quadratic, nonconforming}) {
        for (const int refinements : {0, 1}) {
          const Numbering coarse(domain, from, refinements);
          const Matrix<double> transfer = interpolation(fine_space, coarse);
          const LayoutPtr& columns = transfer.columns()->layout();
          const Vector<double> x(columns, linear_field_on(Space(coarse, columns)).data());
          Vector<double> y(transfer.rows());
          make_operator(transfer)->apply(x, y);
          const std::vector<double> found = y.to_host();
          for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], 1e-12);
        }
      }
    }
  }
}

}  // namespace
}  // namespace yoke
