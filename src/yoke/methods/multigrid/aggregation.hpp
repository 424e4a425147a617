#pragma once

#include "yoke/methods/multigrid/couplings.hpp"

namespace yoke {

struct Aggregates {
  LayoutPtr layout;             // An aggregate lives with its root.
  Vector<GlobalIndex> of_node;  // -1 for a node that is left to the smoother.
};

struct AggregationRules {
  /// A coupling is strong from this share of its row's strongest on.
  double threshold = 0.25;
  /// Whether the nodes between the first aggregates may form their own.
  bool fills_gaps = false;
};

/// Aggregates around a distance-2 maximal independent set of the mutually strong couplings, after
/// Bell, Dalton and Olson, "Exposing fine-grained parallelism in algebraic multigrid methods".
/// Aggregates may cross parts, and the roots do not depend on the parts.
template <class T>
Aggregates aggregate(const Couplings<T>& couplings, AggregationRules rules);

}  // namespace yoke
