#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "yoke/fem/domain/patch.hpp"
#include "yoke/mesh/topology.hpp"

namespace yoke {

/// How a mesh's periodic sides fit together. Twins are entities that are whole periods apart.
struct Seams {
  std::vector<Index> first_twin;  // For each of the topology's entities, perhaps itself.
  /// A new number for each node, by which the corners of all twins come in the same order.
  std::vector<Index> node_order;
  bool are_translations = true;
};

/// `solids` are the topology's cells. Throws InputError, starting with `name`, unless the mesh's
/// periodic links pair outer facets of the same shape.
Seams find_seams(const Mesh& mesh, const Topology& topology, std::span<const Patch> solids,
                 std::string_view name);

/// Ends each message about periodic sides that cannot be joined.
inline constexpr std::string_view without_periodicity =
    "If the field is not meant to be periodic, delete the mesh's $Periodic section";

}  // namespace yoke
