#include "yoke/physics/case/regional_formulas.hpp"

#include "yoke/expr/separation.hpp"

namespace yoke {

void add_region(std::vector<RegionalFormula>& formulas, const GivenFormula& given, Index region) {
  if (!depends_on_place(given.formula)) return;
  const auto known = std::ranges::find_if(formulas, [&](const RegionalFormula& other) {
    return other.where == given.where && are_alike(other.formula, given.formula);
  });
  if (known == formulas.end()) {
    formulas.push_back({given.formula, given.where, {region}});
  } else {
    known->regions.push_back(region);
  }
}

std::vector<RegionalFormula> formulas_in_slot(const FormulaTable& table, int slot,
                                              Index first_region) {
  std::vector<RegionalFormula> formulas;
  for (Index region = first_region; region < table.regions(); ++region)
    add_region(formulas, table.given(region * slots_per_region + slot), region);
  return formulas;
}

AdaptiveVector::AdaptiveVector(const Space& space, const Tabulation& tables,
                               const FormulaTable& formulas, int first_slot)
    : axes_{{{space, tables, formulas_in_slot(formulas, first_slot)},
             {space, tables, formulas_in_slot(formulas, first_slot + 1)},
             {space, tables, formulas_in_slot(formulas, first_slot + 2)}}} {
  for (AdaptiveQuadrature& axis : axes_) axis.advance_to(0);
}

}  // namespace yoke
