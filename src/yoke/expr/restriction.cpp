#include "yoke/expr/restriction.hpp"

#include <algorithm>

namespace yoke {
namespace {

/// A formula, and bounds of its values.
struct Bounded {
  Formula formula;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  [[nodiscard]] bool excludes_zero() const { return low > 0 || high < 0; }
};

/// Whether its extremes over the arguments' bounds are at their ends.
bool is_monotone(Operation operation, const Bounded& last) {
  using enum Operation;
  constexpr std::array always{add,    subtract, multiply, less,  less_or_equal, min,  max,
                              negate, sqrt,     exp,      atan,  sinh,          tanh, log,
                              cbrt,   erf,      erfc,     floor, ceil,          sign};
  if (operation == divide) return last.excludes_zero();
  if (operation == square) return last.low >= 0 || last.high <= 0;
  return std::ranges::find(always, operation) != always.end();
}

Bounded bounded(Operation operation, const std::vector<Bounded>& parts) {
  std::vector<Formula> arguments(parts.size());
  std::ranges::transform(parts, arguments.begin(), &Bounded::formula);
  const Formula whole = Formula::of(operation, std::move(arguments));
  const Bounded& first = parts.front();
  const Bounded& last = parts.back();
  if (const auto number = whole.constant()) return {whole, *number, *number};
  if (operation == Operation::choose)
    return {whole, std::min(parts[1].low, last.low), std::max(parts[1].high, last.high)};
  if (operation == Operation::sin || operation == Operation::cos) return {whole, -1, 1};
  const bool is_monotone_here = is_monotone(operation, last);
  if (!is_monotone_here && operation != Operation::abs && operation != Operation::square)
    return {whole};
  Bounded result{whole, is_monotone_here ? HUGE_VAL : 0, -HUGE_VAL};
  for (const double left : {first.low, first.high}) {
    for (const double right : {last.low, last.high}) {
      const double value = result_of(operation, left, right);
      if (std::isnan(value)) return {whole};
      result.low = std::min(result.low, value);
      result.high = std::max(result.high, value);
    }
  }
  // Values that merely round alike at the ends may still differ between them.
  const bool has_steps = operation == Operation::less || operation == Operation::less_or_equal ||
                         operation >= Operation::floor;
  if (has_steps && result.low == result.high) result.formula = result.low;
  return result;
}

Bounded restriction_of(const Formula& formula, const VariableLimits& limits) {
  using enum Operation;
  const Operation operation = formula.operation();
  if (const auto value = formula.constant()) return {formula, *value, *value};
  if (operation == variable) {
    const auto [low, high] = limits.at(static_cast<int>(formula.variable()));
    return {formula, low, high};
  }
  std::vector<Bounded> parts;
  for (const Formula& part : formula.arguments()) parts.push_back(restriction_of(part, limits));
  const Bounded& first = parts.front();
  const Bounded& last = parts.back();
  const bool is_below = first.high <= last.low;
  if (operation == choose && first.excludes_zero()) return parts[1];
  if (operation == choose && first.formula.constant() == 0) return last;
  if ((operation == min || operation == max) && (is_below || last.high <= first.low))
    return is_below == (operation == min) ? first : last;
  if (operation == abs && first.low >= 0) return first;
  if (operation == abs && first.high <= 0) return bounded(negate, parts);
  return bounded(operation, parts);
}

}  // namespace

Formula restricted(const Formula& formula, const VariableLimits& limits) {
  return restriction_of(formula, limits).formula;
}

}  // namespace yoke
