#pragma once

#include <optional>

#include "yoke/solve/disguises/rearrangement.hpp"
#include "yoke/solve/system_profile.hpp"

// The unknowns of a node, such as its displacements, may be anywhere in a system, and some may have
// been eliminated. Multigrid and block preconditioners need whole nodes of adjacent rows.
namespace yoke {

/// Collective: finds the unknowns of each node by their positions, or else by their having the same
/// columns. Puts them side by side, and pads the nodes that lack some.
std::optional<Rearrangement> gather_nodes(const SystemProfile& profile);

/// Whether a search for nodes is worth its time. An M-matrix needs none, and the fields of a
/// saddle point seldom share their nodes.
bool may_hide_nodes(const SystemProfile& profile);

/// Collective: moves each row and its unknown to its place among `rows`. Gives nothing if two have
/// the same place.
std::optional<Rearrangement> into_nodes(const Vector<double>& places, const LayoutPtr& rows,
                                        int block_size, std::string description);

/// Collective: the totals of the kernel `make(part)`, each of whose items picks a row of the part.
template <class MakeKernel>
auto total_over_sample(const Matrix<double>& a, const MakeKernel& make) {
  constexpr Index samples = 96;
  constexpr int lanes = 32;
  ResultOf<decltype(make(0))> totals;
  for (int p = 0; p < a.parts(); ++p) {
    const auto share =
        static_cast<Index>(divide_up(GlobalIndex{samples} * a[p].rows, a.rows()->total()));
    if (share > 0) totals.add(reduce_to_host(a.device(p), share, make(p), lanes));
  }
  a.rows()->ranks().reduce(totals.value, totals.sums);
  return totals;
}

}  // namespace yoke
