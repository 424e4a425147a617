#pragma once

#include <algorithm>

#include "yoke/physics/groups.hpp"

namespace yoke {

/// For each table of a material, the regions in which it is the strongest of those that `has` a
/// key.
template <class Has>
std::vector<std::vector<Index>> regions_ruled(const Mesh& mesh,
                                              const std::vector<MaterialTable>& tables,
                                              const Has& has) {
  std::vector<std::vector<Index>> regions(tables.size());
  Index region = 0;
  for (const std::vector<int>& own : tables_of_regions(mesh, groups_of(tables))) {
    const auto strongest = std::find_if(own.rbegin(), own.rend(),
                                        [&](int t) { return static_cast<bool>(has(tables[t])); });
    if (strongest != own.rend()) regions[*strongest].push_back(region);
    ++region;
  }
  return regions;
}

}  // namespace yoke
