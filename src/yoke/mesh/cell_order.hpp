#pragma once

#include <span>
#include <vector>

#include "yoke/mesh/mesh.hpp"

namespace yoke {

struct CellOfMesh {
  const CellBlock* block;
  Index cell;

  [[nodiscard]] std::span<const Index> corners() const {
    return block->nodes_of(cell).first(block->type.reference().corners);
  }
};

struct OrderedCells {
  std::vector<CellOfMesh> cells;
  std::vector<Index> share_starts;  // And the end of the last.
};

/// The highest of its cells.
int dimension_of(const Mesh& mesh);

/// The cells of that dimension, cut into shares with few faces between them, and within each share
/// along a space-filling curve.
OrderedCells order_cells(const Mesh& mesh, std::span<const double> shares);

}  // namespace yoke
