#pragma once

#include "yoke/core/report.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Where the coarse levels of a hierarchy go. With no CPU given, they stay where they arise.
struct LevelPlacer {
  Device* cpu = nullptr;
  Device* gpu = nullptr;         // Null if this rank uses none.
  GlobalIndex gpu_min_rows = 0;  // The same on all ranks.

  /// Collective: other parts for a level of nodes with `width` rows each, or null if it should
  /// stay.
  [[nodiscard]] LayoutPtr place(const Layout& nodes, int width) const;
};

/// Collective: a level's size, and where it is.
LevelReport level_report(const Layout& nodes, int width, GlobalIndex entries);

template <class T>
LevelReport level_report(const Matrix<T>& a) {
  return level_report(*a.rows(), a.block_rows(), a.entries() * a.block_values());
}

}  // namespace yoke
