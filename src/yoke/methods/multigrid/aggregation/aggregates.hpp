#pragma once

#include "yoke/methods/multigrid/aggregation/strength.hpp"

namespace yoke {

struct Aggregates {
  LayoutPtr layout;             // An aggregate belongs to the part of its root node.
  Vector<GlobalIndex> of_node;  // -1 for a node that is left to the smoother.
};

struct AggregationRules {
  /// A connection is strong if it has at least this share of its row's strongest.
  double threshold = 0.25;
  /// Whether a second pass makes new aggregates of the nodes between the first ones.
  bool fills_gaps = false;
};

/// Aggregates around roots that form a distance-2 maximal independent set (MIS-2) of the mutually
/// strong connections, after Bell, Dalton and Olson, "Exposing fine-grained parallelism in
/// algebraic multigrid methods". Aggregates may cross parts, and the roots do not depend on those.
template <class T>
Aggregates aggregate(const StrengthMatrix<T>& strength, AggregationRules rules);

}  // namespace yoke
