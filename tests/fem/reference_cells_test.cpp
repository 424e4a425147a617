#include <gtest/gtest.h>

#include <map>

#include "yoke/fem/elements/basis.hpp"
#include "yoke/fem/elements/quadrature.hpp"

namespace yoke {
namespace {

using enum CellShape;
constexpr std::array shapes{line, triangle, quadrilateral, tetrahedron, hexahedron, prism, pyramid};

/// Of x^a y^b z^c over the reference shape.
double exact_integral(CellShape shape, int a, int b, int c) {
  const auto factorial = [](int n) { return std::tgamma(n + 1); };
  switch (shape) {
    case triangle:
    case prism:
      return factorial(a) * factorial(b) / factorial(a + b + 2) / (c + 1);
    case tetrahedron:
      return factorial(a) * factorial(b) * factorial(c) / factorial(a + b + c + 3);
    case pyramid:
      return factorial(c) * factorial(a + b + 2) / factorial(a + b + c + 3) / ((a + 1) * (b + 1));
    default:
      return 1.0 / ((a + 1) * (b + 1) * (c + 1));
  }
}

TEST(Quadrature, IsExactToItsDegree) {
  for (const CellShape shape : shapes) {
    for (int degree = 1; degree <= 6; ++degree) {
      const auto rule = quadrature(shape, degree);
      for (int k = 0; k < std::pow(7, lattice_of(shape).dimension); ++k) {
        const int a = k % 7;
        const int b = k / 7 % 7;
        const int c = k / 49;
        if (a + b + c > degree) continue;
        double sum = 0;
        for (const auto& [at, weight] : rule)
          sum += weight * std::pow(at[0], a) * std::pow(at[1], b) * std::pow(at[2], c);
        EXPECT_NEAR(sum, exact_integral(shape, a, b, c), 1e-14)
            << static_cast<int>(shape) << " " << k;
      }
    }
  }
}

TEST(Basis, IsOneAtItsOwnNodeAndHasTheSlopesOfItsValues) {
  for (const ElementKind kind : {ElementKind::linear, ElementKind::quadratic}) {
    for (const CellShape shape : shapes) {
      const Basis& basis = bases_of(kind, 3)[static_cast<int>(shape)];
      const auto value = [&](int i, const Position& at) {
        std::array<double, most_nodes> values{};
        basis.evaluate(at, values.data());
        return values[i];
      };
      const Position at{0.21, 0.32, 0.13};
      const Position step{3e-6, -1e-6, 2e-6};
      for (int i = 0; i < basis.size; ++i) {
        for (int j = 0; j < basis.size; ++j)
          EXPECT_NEAR(value(i, basis.node_position(j)), i == j ? 1 : 0, 1e-13);
        EXPECT_NEAR(value(i, at + step) - value(i, at - step),
                    2 * inner(basis.gradient(i, at), step), 1e-13);
      }
    }
  }
}

TEST(Refinement, FillsEachShapeWithCellsThatMeetFaceToFace) {
  constexpr int side = 4;
  for (const CellShape shape : shapes) {
    const ShapeLattice& whole = lattice_of(shape);
    double volume = 0;
    std::map<std::vector<LatticePoint>, int> cells_at_facet;
    for (const LatticeCell cell : refined_cells(shape, side)) {
      const Piece& piece = whole.piece[cell.piece];
      const ShapeLattice& own = lattice_of(piece.shape);
      volume += determinant(piece.axes) * exact_integral(piece.shape, 0, 0, 0);
      for (int f = 0; f < own.facets(); ++f) {
        std::vector<LatticePoint> corners;
        for (const int c : corners_in_order(own, own.entity_corners[own.first_facet + f])) {
          corners.push_back(cell.low() + piece.origin + along(piece.axes, own.corner[c]));
        }
        std::sort(corners.begin(), corners.end());
        ++cells_at_facet[corners];
      }
    }
    EXPECT_NEAR(volume, std::pow(side, whole.dimension) * exact_integral(shape, 0, 0, 0), 1e-12);
    for (const auto& [corners, cells] : cells_at_facet) {
      LatticePoint sum{};
      for (const LatticePoint& corner : corners) sum = sum + corner;
      EXPECT_EQ(cells, whole.excess(sum, side * static_cast<int>(corners.size())) == 0 ? 1 : 2);
    }
  }
}

}  // namespace
}  // namespace yoke
