#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <string_view>

namespace yoke {

enum class CellShape : std::uint8_t {
  point,
  line,
  triangle,
  quadrilateral,
  tetrahedron,
  hexahedron,
  prism,
  pyramid
};

/// Second order adds a node on each edge and, unless it is incomplete, at the centre of each
/// quadrilateral and hexahedron. A shape with no such centre is never called incomplete.
enum class CellOrder : std::uint8_t { first, second_incomplete, second };

/// Some of a cell's corners, a bit for each.
using CornerSet = std::uint8_t;

/// `corner_sets({"01", "12"})` are the edges from corner 0 to 1 and from 1 to 2.
template <std::size_t Count>
constexpr std::array<CornerSet, Count> corner_sets(const char* const (&lists)[Count]) {
  std::array<CornerSet, Count> sets{};
  for (std::size_t k = 0; k < Count; ++k) {
    for (const char corner : std::string_view(lists[k])) sets[k] |= 1U << (corner - '0');
  }
  return sets;
}

/// A cell's nodes are in Gmsh's order: corners, middles of edges, centres. Seen from the other
/// corners of a solid, its first three or four go anticlockwise.
struct ReferenceShape {
  int dimension;
  int corners;
  int edges;
  std::span<const CornerSet> middles;  // For each node after the corners, those it lies amid.
};

namespace middles_of {

inline constexpr auto line = corner_sets({"01"});
inline constexpr auto triangle = corner_sets({"01", "12", "20"});
inline constexpr auto quadrilateral = corner_sets({"01", "12", "23", "30", "0123"});
inline constexpr auto tetrahedron = corner_sets({"01", "12", "20", "30", "32", "31"});
inline constexpr auto hexahedron =
    corner_sets({"01", "03", "04", "12", "15", "23", "26", "37", "45", "47", "56", "67",  //
                 "0123", "0154", "0374", "1265", "2376", "4567", "01234567"});
inline constexpr auto prism =
    corner_sets({"01", "02", "03", "12", "14", "25", "34", "35", "45", "0143", "0253", "1254"});
inline constexpr auto pyramid =
    corner_sets({"01", "03", "04", "12", "14", "23", "24", "34", "0123"});

}  // namespace middles_of

/// In the order of `CellShape`.
inline constexpr std::array<ReferenceShape, 8> reference_shapes{{
    {0, 1, 0, {}},
    {1, 2, 1, middles_of::line},
    {2, 3, 3, middles_of::triangle},
    {2, 4, 4, middles_of::quadrilateral},
    {3, 4, 6, middles_of::tetrahedron},
    {3, 8, 12, middles_of::hexahedron},
    {3, 6, 9, middles_of::prism},
    {3, 5, 8, middles_of::pyramid},
}};

struct CellType {
  CellShape shape;
  CellOrder order;

  [[nodiscard]] constexpr const ReferenceShape& reference() const {
    return reference_shapes[static_cast<std::size_t>(shape)];
  }

  [[nodiscard]] constexpr int dimension() const { return reference().dimension; }

  [[nodiscard]] constexpr int nodes() const {
    if (order == CellOrder::first) return reference().corners;
    if (order == CellOrder::second_incomplete) return reference().corners + reference().edges;
    return reference().corners + static_cast<int>(reference().middles.size());
  }

  auto operator<=>(const CellType&) const = default;  // NOLINT(modernize-use-nullptr)
};

}  // namespace yoke
