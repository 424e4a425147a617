#include "yoke/expr/expansion.hpp"

#include "yoke/expr/separation.hpp"

namespace yoke {
namespace {

// A factor beyond this could overflow where the other underflows.
constexpr double greatest_exponent = 300;

Formula of(Operation function, const Formula& argument) {
  return Formula::of(function, {argument});
}

}  // namespace

Formula expanded(const Formula& formula, const Extent& places, double end) {
  using enum Operation;
  if (!formula.depends_on(Variable::t) || !depends_on_place(formula)) return formula;
  std::vector<Formula> parts;
  for (const Formula& part : formula.arguments()) parts.push_back(expanded(part, places, end));
  const Operation function = formula.operation();
  Formula whole = Formula::of(function, parts);
  if (function != exp && function != sin && function != cos) return whole;

  Formula here;
  Formula now;
  for (const auto& [factor, shape] : separated(parts[0])) {
    const bool is_timed = factor.depends_on(Variable::t);
    if (shape.depends_on(Variable::t) || (is_timed && depends_on_place(shape))) return whole;
    Formula& sum = is_timed ? now : here;
    sum = sum + factor * shape;
  }
  if (function == sin) return of(sin, here) * of(cos, now) + of(cos, here) * of(sin, now);
  if (function == cos) return of(cos, here) * of(cos, now) - of(sin, here) * of(sin, now);
  const auto may_overflow = [&](const Formula& exponent) {
    return enclose(exponent.compile().data(), places, {0, end}).range.high > greatest_exponent;
  };
  return may_overflow(here) || may_overflow(now) ? whole : of(exp, here) * of(exp, now);
}

}  // namespace yoke
