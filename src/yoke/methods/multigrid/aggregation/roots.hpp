#pragma once

#include "yoke/methods/multigrid/aggregation/roots_kernels.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A `StrengthGraph` for each part.
struct StrongConnections {
  const Pattern& pattern;
  std::vector<Buffer<std::uint8_t>> weights;
  int lanes;

  StrengthGraph operator[](int p) const {
    return {pattern.starts[p].data(), pattern.column_of[p].data(), weights[p].data()};
  }
};

/// The state of a search for roots.
struct Roots {
  explicit Roots(const LayoutPtr& nodes);
  std::vector<Buffer<std::uint8_t>> turns;
  Vector<Claim> claims;
};

/// Turns candidates into roots that share no mutual neighbour: the ones that taking them in the
/// order of their priorities would give, whatever the parts. Most candidates are out before their
/// turn comes, so the graph is read about once. See Blelloch, Fineman and Shun, "Greedy sequential
/// maximal independent set and matching are parallel on average".
void find_roots(const StrongConnections& strong, bool fills_gaps, Roots& roots);

}  // namespace yoke
