#pragma once

#include "yoke/core/index.hpp"
#include "yoke/core/portable.hpp"

namespace yoke {

/// The old number of each new row, when nodes of adjacent rows are reordered.
struct RowOrder {
  const Index* nodes = nullptr;  // Null for the same order.
  int node_rows = 1;

  [[nodiscard]] YOKE_KERNEL Index given(Index row) const {
    if (nodes == nullptr) return row;
    return node_rows == 1 ? nodes[row] : nodes[row / node_rows] * node_rows + row % node_rows;
  }
};

}  // namespace yoke
