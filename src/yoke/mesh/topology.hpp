#pragma once

#include <span>
#include <vector>

#include "yoke/mesh/lattice.hpp"

namespace yoke {

/// The corners, edges, faces and interiors of cells, each numbered once, in the order first met.
class Topology {
 public:
  struct Entity {
    Index cell;          // The first that has it.
    Index second_cell;   // Or -1.
    std::uint8_t place;  // Among the entities of the first.
    CellShape shape;
  };

  explicit Topology(Index nodes) : last_of_chain_(3 * static_cast<std::size_t>(nodes), -1) {}

  /// Returns the cell's entities, in the order of its shape.
  std::span<const Index> add_cell(CellShape shape, std::span<const Index> corners);

  /// The entity with these nodes for corners, in any order, or -1. It finds no interior of a solid.
  [[nodiscard]] Index find(std::span<const Index> corners) const;

  [[nodiscard]] const std::vector<Entity>& entities() const { return entities_; }
  /// Those of one cell after another.
  [[nodiscard]] const std::vector<Index>& entities_of_cells() const { return of_cells_; }

 private:
  using Key = std::array<Index, 4>;  // The nodes, descending, and then -1.
  /// Entities with the same highest node are chained: the corner, the edges and the faces apart.
  struct Link {
    Key key;
    Index previous;
  };

  static Key key_of(std::span<const Index> corners, CornerSet chosen);
  static std::size_t chain_of(const Key& key);
  [[nodiscard]] Index find(const Key& key) const;

  Index cells_ = 0;
  std::vector<Entity> entities_;
  std::vector<Index> of_cells_;
  std::vector<Link> links_;
  std::vector<Index> last_of_chain_;
};

}  // namespace yoke
