#include "yoke/expr/vocabulary.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace yoke {
namespace {

template <Operation Function>
Formula plain(std::vector<Formula> arguments) {
  return Formula::of(Function, std::move(arguments));
}

// It has the sign of the divisor, so that it repeats across zero.
Formula modulo(std::vector<Formula> pair) {
  return pair[0] - pair[1] * Formula::of(Operation::floor, {pair[0] / pair[1]});
}

Formula hypotenuse(std::vector<Formula> sides) {
  const auto square = [&](int side) { return Formula::of(Operation::square, {sides[side]}); };
  return Formula::of(Operation::sqrt, {square(0) + square(1)});
}

}  // namespace

std::span<const NamedFunction> named_functions() {
  static constexpr NamedFunction functions[] = {
      {"if", 3, plain<Operation::choose>},
      {"min", 2, plain<Operation::min>, true},
      {"max", 2, plain<Operation::max>, true},
      {"hypot", 2, hypotenuse, true},
      {"mod", 2, modulo},
      {"pow", 2, plain<Operation::power>},
      {"atan2", 2, plain<Operation::atan2>},
      {"abs", 1, plain<Operation::abs>},
      {"sign", 1, plain<Operation::sign>},
      {"floor", 1, plain<Operation::floor>},
      {"ceil", 1, plain<Operation::ceil>},
      {"sqrt", 1, plain<Operation::sqrt>},
      {"cbrt", 1, plain<Operation::cbrt>},
      {"exp", 1, plain<Operation::exp>},
      {"log", 1, plain<Operation::log>},
      {"ln", 1, plain<Operation::log>},
      {"log2", 1, plain<Operation::log2>},
      {"log10", 1, plain<Operation::log10>},
      {"sin", 1, plain<Operation::sin>},
      {"cos", 1, plain<Operation::cos>},
      {"tan", 1, plain<Operation::tan>},
      {"asin", 1, plain<Operation::asin>},
      {"acos", 1, plain<Operation::acos>},
      {"atan", 1, plain<Operation::atan>},
      {"sinh", 1, plain<Operation::sinh>},
      {"cosh", 1, plain<Operation::cosh>},
      {"tanh", 1, plain<Operation::tanh>},
      {"asinh", 1, plain<Operation::asinh>},
      {"acosh", 1, plain<Operation::acosh>},
      {"atanh", 1, plain<Operation::atanh>},
      {"erf", 1, plain<Operation::erf>},
      {"erfc", 1, plain<Operation::erfc>},
  };
  return functions;
}

const NamedFunction* function_named(std::string_view name) {
  const auto functions = named_functions();
  const auto found = std::ranges::find(functions, name, &NamedFunction::name);
  return found == functions.end() ? nullptr : &*found;
}

std::optional<Formula> value_named(std::string_view name) {
  if (name == "x") return Formula(Variable::x);
  if (name == "y") return Formula(Variable::y);
  if (name == "z") return Formula(Variable::z);
  if (name == "t") return Formula(Variable::t);
  if (name == "pi") return std::numbers::pi;
  return {};
}

bool is_reserved(std::string_view name) {
  return value_named(name) || function_named(name) != nullptr || name == "and" || name == "or";
}

}  // namespace yoke
