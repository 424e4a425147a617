#pragma once

#include <string>

#include "yoke/fem/domain.hpp"
#include "yoke/physics/case.hpp"

// What the tables of a case name in its mesh. A name that fits nothing is an InputError.
namespace yoke {

/// For each of the mesh's sets of groups, the tables that hold in it, the weakest first.
std::vector<std::vector<int>> tables_of_regions(const Mesh& mesh,
                                                std::span<const NamedGroup> tables);

/// For each table, its corners, edges and faces, ascending.
std::vector<std::vector<Index>> entities_of_boundaries(const Mesh& mesh, const Domain& domain,
                                                       std::span<const NamedGroup> tables);

/// As "the group steel", or "no group".
std::string groups_in_words(const Mesh& mesh, Index group_set);

}  // namespace yoke
