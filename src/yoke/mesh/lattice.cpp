#include "yoke/mesh/lattice.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

namespace yoke {
namespace {

/// "101" is the point (1, 0, 1).
LatticePoint point_of(std::string_view digits) {
  return {digits[0] - '0', digits[1] - '0', digits[2] - '0'};
}

struct Description {
  std::vector<std::string_view> corners;
  std::vector<CornerSet> faces;
  /// Each has its origin and the ends of its axes.
  std::vector<std::pair<CellShape, std::array<std::string_view, 4>>> pieces;
};

template <std::size_t Count>
std::vector<CornerSet> faces(const char* const (&lists)[Count]) {
  const auto sets = corner_sets(lists);
  return {sets.begin(), sets.end()};
}

Description describe(CellShape shape) {
  using enum CellShape;
  constexpr std::array<std::string_view, 4> upright{"000", "100", "010", "001"};
  constexpr std::array<std::string_view, 4> turned{"110", "010", "100", "111"};
  switch (shape) {
    case point:
      return {{"000"}, {}, {{shape, upright}}};
    case line:
      return {{"000", "100"}, {}, {{shape, upright}}};
    case triangle:
      return {{"000", "100", "010"}, {}, {{shape, upright}, {shape, turned}}};
    case quadrilateral:
      return {{"000", "100", "110", "010"}, {}, {{shape, upright}}};
    case tetrahedron:
      return {{"000", "100", "010", "001"},
              faces({"012", "013", "023", "123"}),
              {{shape, upright},
               {shape, {"010", "101", "100", "110"}},
               {shape, {"010", "101", "110", "011"}},
               {shape, {"010", "101", "011", "001"}},
               {shape, {"010", "101", "001", "100"}},
               {shape, {"111", "110", "101", "011"}}}};
    case hexahedron:
      return {{"000", "100", "110", "010", "001", "101", "111", "011"},
              faces({"0123", "0154", "0374", "1265", "2376", "4567"}),
              {{shape, upright}}};
    case prism:
      return {{"000", "100", "010", "001", "101", "011"},
              faces({"012", "345", "0143", "0253", "1254"}),
              {{shape, upright}, {shape, turned}}};
    default:
      return {{"000", "100", "110", "010", "001"},
              faces({"014", "034", "124", "234", "0123"}),
              {{shape, upright},
               {shape, {"111", "101", "011", "110"}},
               {tetrahedron, {"100", "110", "001", "101"}},
               {tetrahedron, {"010", "110", "001", "011"}}}};
  }
}

void add_entity(ShapeLattice& lattice, CornerSet corners, CellShape shape) {
  if (lattice.entity_with[corners] >= 0) return;
  if (reference_shapes[static_cast<int>(shape)].dimension < lattice.dimension - 1)
    ++lattice.first_facet;
  lattice.entity_corners[lattice.entities] = corners;
  lattice.entity_shape[lattice.entities] = shape;
  lattice.entity_with[corners] = static_cast<std::int16_t>(lattice.entities++);
}

ShapeLattice::Plane plane_of(const ShapeLattice& lattice, CornerSet facet) {
  const std::vector<int> corners = corners_in_order(lattice, facet);
  const LatticePoint origin = lattice.corner[corners[0]];
  const LatticePoint first =
      lattice.dimension > 1 ? lattice.corner[corners[1]] - origin : LatticePoint{0, 1, 0};
  const LatticePoint second =
      lattice.dimension > 2 ? lattice.corner[corners[2]] - origin : LatticePoint{0, 0, 1};
  LatticePoint normal = cross(first, second);
  if (inner(normal, lattice.centre()) > inner(normal, origin)) normal = times(-1, normal);
  return {normal, inner(normal, origin)};
}

ShapeLattice make_lattice(CellShape shape) {
  const ReferenceShape& reference = reference_shapes[static_cast<int>(shape)];
  const Description description = describe(shape);
  ShapeLattice lattice{};
  lattice.dimension = reference.dimension;
  lattice.corners = reference.corners;
  lattice.entity_with.fill(-1);
  for (int c = 0; c < lattice.corners; ++c) {
    lattice.corner[c] = point_of(description.corners[c]);
    add_entity(lattice, 1U << c, CellShape::point);
  }
  for (const CornerSet edge : reference.middles.first(reference.edges)) {
    add_entity(lattice, edge, CellShape::line);
    for (int c = 0; c < lattice.corners; ++c) {
      if ((edge >> c & 1U) != 0) lattice.neighbours[c] |= edge ^ (1U << c);
    }
  }
  for (const CornerSet face : description.faces) {
    add_entity(lattice, face,
               std::popcount(face) == 3 ? CellShape::triangle : CellShape::quadrilateral);
  }
  add_entity(lattice, (1U << lattice.corners) - 1, shape);
  for (int f = 0; f < lattice.facets(); ++f) {
    lattice.plane[f] = plane_of(lattice, lattice.entity_corners[lattice.first_facet + f]);
  }
  for (const auto& [piece_shape, ends] : description.pieces) {
    Piece piece{piece_shape, point_of(ends[0]), {}};
    for (int d = 0; d < 3; ++d) piece.axes[d] = point_of(ends[d + 1]) - piece.origin;
    if (determinant(piece.axes) < 0) std::swap(piece.axes[0], piece.axes[1]);
    lattice.piece[lattice.pieces++] = piece;
  }
  return lattice;
}

}  // namespace

std::span<const ShapeLattice, shape_count> shape_lattices() {
  static const auto lattices = [] {
    std::array<ShapeLattice, shape_count> all{};
    for (int s = 0; s < shape_count; ++s) all[s] = make_lattice(static_cast<CellShape>(s));
    return all;
  }();
  return lattices;
}

std::vector<int> corners_in_order(const ShapeLattice& lattice, CornerSet entity) {
  std::vector<int> corners;
  const bool is_whole = entity == lattice.all_corners();
  for (unsigned left = entity, choices = entity; left != 0;) {
    const int corner = corners.emplace_back(std::countr_zero(choices));
    left ^= 1U << corner;
    choices = is_whole ? left : left & lattice.neighbours[corner];
  }
  return corners;
}

bool has_cell(const ShapeLattice& lattice, int side, LatticeCell cell) {
  const Piece& piece = lattice.piece[cell.piece];
  const Triple<double> centre = along(piece.axes, lattice_of(piece.shape).centre());
  return lattice.excess(centre + times(1.0, cell.low() + piece.origin), side) < 0;
}

std::vector<LatticeCell> refined_cells(CellShape shape, int side) {
  const ShapeLattice& lattice = lattice_of(shape);
  const auto count = [&](int axis) { return axis < lattice.dimension ? side : 1; };
  // Other shapes than these leave part of the cube empty.
  const bool is_full = lattice.corners == 1 << lattice.dimension && lattice.pieces == 1;
  std::vector<LatticeCell> cells;
  for (LatticeCell cell{}; cell.cube[2] < count(2); ++cell.cube[2]) {
    for (cell.cube[1] = 0; cell.cube[1] < count(1); ++cell.cube[1]) {
      for (cell.cube[0] = 0; cell.cube[0] < count(0); ++cell.cube[0]) {
        for (int piece = 0; piece < lattice.pieces; ++piece) {
          cell.piece = piece;
          if (is_full || has_cell(lattice, side, cell)) cells.push_back(cell);
        }
      }
    }
  }
  return cells;
}

}  // namespace yoke
