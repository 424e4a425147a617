#pragma once

#include <span>
#include <vector>

#include "yoke/solve/solve.hpp"

namespace yoke::bench {

/// The rank that builds each system and judges its solution.
inline constexpr int root_rank = 0;

int this_rank();
int rank_count();

/// One rank's consecutive rows of a system, with global columns.
struct RowBlock {
  Index first_row = 0;
  int unknowns_per_node = 1;
  std::vector<Index> row_lengths;
  std::vector<Index> column_of;
  std::vector<double> values;
  std::vector<double> rhs;

  [[nodiscard]] Index rows() const { return static_cast<Index>(row_lengths.size()); }
};

/// Gives each rank an equal share of the root's nodes. Collective; only the root's `problem` is
/// read.
RowBlock scatter_rows(const Problem& problem);

/// The ranks' values one after another on the root, and nothing elsewhere. Collective.
std::vector<double> gather_values(std::span<const double> own);

}  // namespace yoke::bench
