#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

inline constexpr Index no_cluster = -1;

/// A node's neighbours are the local nodes of its first row's entries.
struct NodeGraph {
  const GlobalIndex* row_starts;
  const Index* node_of_entry;
  int node_rows;

  [[nodiscard]] YOKE_KERNEL GlobalIndex begin(Index node) const {
    return row_starts[node * node_rows];
  }
  [[nodiscard]] YOKE_KERNEL GlobalIndex end(Index node) const {
    return row_starts[node * node_rows + 1];
  }
};

/// Cluster c grows from one of the nodes [c size, (c + 1) size).
struct PlantClusters {
  GlobalIndex first;
  Index size;
  Index* cluster_of;

  YOKE_KERNEL void operator()(Index node) const {
    const GlobalIndex cluster = (first + node) / size;
    const bool is_seed = first + node == cluster * size + hash_of(cluster) % size;
    cluster_of[node] = is_seed ? static_cast<Index>(cluster) : no_cluster;
  }
};

/// A free node joins the cluster of a neighbour. Returns how many have joined.
struct GrowClusters {
  NodeGraph graph;
  GlobalIndex longest_row;  // Through a longer one, a cluster would spread everywhere.
  const Index* before;
  Index* after;

  YOKE_KERNEL Totals<1> operator()(Index node) const {
    Index cluster = before[node];
    const bool is_free = cluster == no_cluster;
    if (is_free && graph.end(node) - graph.begin(node) <= longest_row) {
      for (GlobalIndex k = graph.begin(node); k < graph.end(node) && cluster == no_cluster; ++k)
        cluster = before[graph.node_of_entry[k]];
    }
    after[node] = cluster;
    return {{is_free && cluster != no_cluster ? 1.0 : 0.0}};
  }
};

/// Turns each entry's local node into its new column.
struct RenumberColumns {
  const Index* old_columns;
  const Index* new_nodes;
  int node_rows;
  Index* columns;

  YOKE_KERNEL void operator()(Index k) const {
    const Index node = new_nodes[columns[k]];
    columns[k] = node_rows == 1 ? node : node * node_rows + old_columns[k] % node_rows;
  }
};

}  // namespace yoke
