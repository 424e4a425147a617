#include "yoke/physics/formula_table.hpp"

#include <fmt/core.h>

#include "yoke/core/error.hpp"

namespace yoke {

void FormulaTable::add(const std::optional<GivenFormula>& given, Sign sign, int slots) {
  given_.insert(given_.end(), slots, given.value_or(GivenFormula{}));
  slots_.insert(slots_.end(), slots, {given ? static_cast<Index>(programs_.size()) : -1, sign});
  if (!given) return;
  try {
    const std::vector<Instruction> program = given->formula.compile();
    programs_.insert(programs_.end(), program.begin(), program.end());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", given->where, error.what()));
  }
}

void FormulaTable::refuse(Index slot, std::string_view place, double time) const {
  const Sign sign = slots_[slot].sign;
  throw InputError(fmt::format("{} must be a finite number{}, and is not {}{}", given_[slot].where,
                               sign == Sign::any        ? ""
                               : sign == Sign::positive ? " above 0"
                                                        : ", 0 or more",
                               place, changes(slot) ? fmt::format(" at t = {:g}", time) : ""));
}

std::string in_words(const Position& place) {
  return fmt::format("({:g}, {:g}, {:g})", place[0], place[1], place[2]);
}

}  // namespace yoke
