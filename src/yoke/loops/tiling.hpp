#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "yoke/mesh/mesh.hpp"

namespace yoke {

/// Elements that all have the same number of nodes, numbered as their user does.
struct ElementMesh {
  std::vector<Position> positions;
  int corners = 0;
  std::vector<Index> nodes;  // Those of one element after another.
  std::optional<CellShape> shape = {};
  CellOrder order = CellOrder::first;  // Of the second, all of an element's nodes count as corners.

  [[nodiscard]] Index elements() const { return static_cast<Index>(nodes.size() / corners); }
  [[nodiscard]] std::span<const Index> nodes_of(Index element) const {
    return {nodes.data() + GlobalIndex{element} * corners, static_cast<std::size_t>(corners)};
  }
};

/// A mesh's elements in compact tiles of equal size, with neighbouring tiles close in number. A
/// tile has a bin for each of its nodes, and owns those that no earlier tile has. So any range of
/// tiles has a range of elements, of bins and of nodes, and nothing here depends on the devices.
struct Tiling {
  Tiling(const ElementMesh& mesh, int elements_a_tile);

  [[nodiscard]] Index tiles() const { return static_cast<Index>(first_bins.size()) - 1; }
  [[nodiscard]] Index first_element(Index tile) const;

  int tile_elements;
  // The user's numbers. A node of no element has none of ours.
  std::vector<Index> user_elements;
  std::vector<Index> user_nodes;
  std::vector<Index> first_nodes;  // Of each tile, as is the next.
  std::vector<Index> first_bins;
  std::vector<std::uint16_t> bin_of_corner;  // Within its tile.
  std::vector<Index> node_of_bin;
  // Each node's bins, ascending.
  std::vector<Index> bin_starts;
  std::vector<Index> bins;
};

}  // namespace yoke
