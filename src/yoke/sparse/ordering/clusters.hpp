#pragma once

#include <optional>
#include <vector>

#include "yoke/core/host_arrays.hpp"
#include "yoke/parts/route.hpp"

// Partitioning a matrix of which no rank has more than its own rows. Compact clusters of nodes grow
// from seeds, and the first rank partitions only the small graph of those.
namespace yoke {

/// How nodes move to their new ranks.
struct Migration {
  std::vector<Index> departures;  // A rank's old nodes, in the order in which they are sent.
  Route route;
  std::vector<Index> arrivals;     // For each of its new nodes, the place in which that arrives.
  std::vector<Index> new_columns;  // For each of its old entries.
};

/// Collective. `rows` has one part a rank, on its CPU. A node is `node_rows` adjacent rows; the
/// last of all may have fewer, and stays last. Each rank is to get its share of the entries.
/// Returns nothing if the halo is small as it is, or if this would not make it much smaller.
std::optional<Migration> partition_by_clusters(const HostMatrix& matrix, const Layout& rows,
                                               int node_rows, std::span<const double> shares);

}  // namespace yoke
