#pragma once

#include <utility>
#include <vector>

#include "yoke/core/host_arrays.hpp"

// Reordering a square matrix on the host. A node is `block` adjacent rows, which stay together, and
// an order has the old number of each new node.
namespace yoke {

template <class Visit>
void for_each_neighbour(const HostMatrix& matrix, int block, Index node, const Visit& visit) {
  const Index* const end = matrix.column_of.data() + matrix.row_starts[node * block + 1];
  Index last = -1;
  for (const Index* at = matrix.column_of.data() + matrix.row_starts[node * block]; at < end;
       ++at) {
    // A division would take most of the time.
    const Index other = block == 1 ? *at : block == 2 ? *at / 2 : *at / block;
    if (std::exchange(last, other) != other && other != node) visit(other);
  }
}

/// The nodes as a breadth-first search meets them.
struct LevelStructure {
  std::vector<Index> order;
  // Places in `order`. Each list ends with its size.
  std::vector<Index> level_starts;
  std::vector<Index> component_starts;
};

/// Cuthill and McKee, "Reducing the bandwidth of sparse symmetric matrices", from `root`. The nodes
/// `left_out`, which are distinct, are not in the order, and no path leads through them. The result
/// is the same with any number of threads.
LevelStructure breadth_first(const HostMatrix& matrix, int block, Index root,
                             const std::vector<Index>& left_out = {}, int threads = 1);

/// An order in which a CPU multiplies so much faster that a solve gains by it; or none.
std::vector<Index> local_order(const HostMatrix& matrix, int block, int threads);

/// The columns follow the rows, unless `new_columns` has one for each entry.
HostMatrix permuted(const HostMatrix& matrix, const std::vector<Index>& order, int block,
                    int threads, const Index* new_columns = nullptr);

}  // namespace yoke
