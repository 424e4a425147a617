#pragma once

#include <algorithm>

#include "yoke/fem/adaptive_quadrature.hpp"
#include "yoke/physics/case/formula_table.hpp"
#include "yoke/physics/case/groups.hpp"

namespace yoke {

/// For each table of a material, the regions in which its value of some key holds, since no later
/// table overrides it. `has(table)` says whether a table gives that key.
template <class Table, class Has>
std::vector<std::vector<Index>> regions_ruled(const Mesh& mesh, const std::vector<Table>& tables,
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

/// Notes that a formula holds in a region, if it depends on place.
void add_region(std::vector<RegionalFormula>& formulas, const GivenFormula& given, Index region);

/// The formulas that depend on place in one slot of the regions from `first_region` on, each once.
std::vector<RegionalFormula> formulas_in_slot(const FormulaTable& table, int slot,
                                              Index first_region = 0);

/// The three components of a steady load, in consecutive slots of each region.
class AdaptiveVector {
 public:
  /// Collective. The first two must outlive it.
  AdaptiveVector(const Space& space, const Tabulation& tables, const FormulaTable& formulas,
                 int first_slot);

  std::array<ProjectedView, 3> operator[](int part) const {
    return {axes_[0][part], axes_[1][part], axes_[2][part]};
  }
  void add_warnings(std::vector<std::string>& warnings) const {
    for (const AdaptiveQuadrature& axis : axes_) axis.add_warnings(warnings);
  }

 private:
  std::array<AdaptiveQuadrature, 3> axes_;
};

}  // namespace yoke
