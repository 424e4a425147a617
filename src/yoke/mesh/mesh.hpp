#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "yoke/core/index.hpp"
#include "yoke/mesh/cell_type.hpp"

namespace yoke {

using Position = std::array<double, 3>;

/// The number by which a file knows a node or a cell.
using FileTag = std::int64_t;

struct CellBlock {
  CellType type;
  std::vector<Index> nodes;  // Those of one cell after another.
  std::vector<FileTag> tags;
  std::vector<Index> group_set_of;  // For each cell, an index into `Mesh::group_sets`.

  [[nodiscard]] Index cells() const { return static_cast<Index>(tags.size()); }

  [[nodiscard]] std::span<const Index> nodes_of(Index cell) const {
    const std::size_t count = type.nodes();
    return {nodes.data() + cell * count, count};
  }
};

/// Numbers and names are unique only within a dimension.
struct PhysicalGroup {
  int dimension = 0;
  int number = 0;
  std::string name;  // Empty if it has none.
};

/// Nodes that are one period apart, all by the same motion. One that the file lacks is -1.
using PeriodicLink = std::vector<std::array<Index, 2>>;

/// A mesh in host memory. A node may be in no cell, and a cell may be reversed or degenerate.
struct Mesh {
  std::vector<Position> positions;
  std::vector<FileTag> node_tags;
  std::vector<CellBlock> blocks;      // One for each type that occurs, ascending.
  std::vector<PhysicalGroup> groups;  // By dimension, then number.

  /// Each combination of groups that some cell is in, as ascending indices into `groups`. One
  /// index a cell then says all about its groups, however many they are.
  std::vector<std::vector<Index>> group_sets;

  std::vector<PeriodicLink> periodic_links;

  [[nodiscard]] Index nodes() const { return static_cast<Index>(positions.size()); }

  /// Zero if the set is empty.
  [[nodiscard]] int first_group_number(Index group_set) const {
    return group_sets[group_set].empty() ? 0 : groups[group_sets[group_set][0]].number;
  }

  [[nodiscard]] Index cells() const {
    Index count = 0;
    for (const CellBlock& block : blocks) count += block.cells();
    return count;
  }
};

}  // namespace yoke
