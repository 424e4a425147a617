#pragma once

#include <string>

#include "yoke/fem/domain/domain.hpp"
#include "yoke/physics/case/mesh_case.hpp"

// What the tables of a case name in its mesh. A name that fits nothing is an InputError.
namespace yoke {

template <class Table>
std::vector<NamedGroup> groups_of(const std::vector<Table>& tables) {
  return {tables.begin(), tables.end()};
}

/// For each of the mesh's sets of groups, the tables that hold in it, the weakest first.
std::vector<std::vector<int>> tables_of_regions(const Mesh& mesh,
                                                std::span<const NamedGroup> tables);

/// For each table, its corners, edges and faces, ascending.
std::vector<std::vector<Index>> entities_of_boundaries(const Mesh& mesh, const Domain& domain,
                                                       std::span<const NamedGroup> tables);

/// For each of the mesh's sets of groups, 1 if the table names it, else 0.
std::vector<Index> regions_of(const Mesh& mesh, const NamedGroup& table);

/// As "the group steel", or "no group".
std::string groups_in_words(const Mesh& mesh, Index group_set);

/// Refuses a mesh with a shape that the case's element lacks.
void check_elements(const MeshCase& given, const Domain& domain);

/// Refuses a solid to which no table gives this key of its material.
[[noreturn]] void refuse_lack(const MeshCase& given, const Mesh& mesh, const Domain& domain,
                              Index solid, std::string_view key);

}  // namespace yoke
