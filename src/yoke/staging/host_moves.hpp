#pragma once

#include "yoke/core/host_arrays.hpp"
#include "yoke/parts/route.hpp"

// Arrays and matrices in host memory, into another order or onto other ranks. They move in nodes of
// adjacent rows, and an order has the old number of each new node. A route has one part a rank.
namespace yoke {

HostArray reordered(const HostArray& array, const std::vector<Index>& order);
/// The reverse.
HostArray restored(const HostArray& array, const std::vector<Index>& order);

/// Collective.
HostArray moved(const HostArray& array, const Route& route, int node_rows);
/// Collective. Columns keep their numbers. `to` says what kind of matrix it is, also to a rank that
/// had no rows, and its arrays stay where they are if they have the right size.
void move_matrix(const HostMatrix& from, const Route& route, int node_rows, HostMatrix& to);

}  // namespace yoke
