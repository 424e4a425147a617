#include "yoke/stencil/print_formula.hpp"

#include <fmt/format.h>

#include <cmath>

namespace yoke::stencil {
namespace {

std::string_view function_for(Operation operation) {
  // In the order of `Operation`, from `abs` on.
  static constexpr std::string_view names[] = {"fabs",  "sqrt",  "exp",   "sin",   "cos",  "tan",
                                               "asin",  "acos",  "atan",  "sinh",  "cosh", "tanh",
                                               "asinh", "acosh", "atanh", "log",   "log2", "log10",
                                               "cbrt",  "erf",   "erfc",  "floor", "ceil"};
  static_assert(std::size(names) == int(Operation::sign) - int(Operation::abs));
  return names[static_cast<int>(operation) - static_cast<int>(Operation::abs)];
}

enum Binding { comparison, sum, product, tightest };

class Printer {
 public:
  explicit Printer(const Spelling& spelling) : spelling_(spelling) {}

  /// In brackets, if it binds less tightly than `needed`.
  [[nodiscard]] std::string text(const Formula& formula, int needed = comparison) const {
    if (const auto name = spelling_.name_of(formula)) return *name;
    const std::span<const Formula> parts = formula.arguments();
    const auto infix = [&](std::string_view symbol, Binding binding) {
      const std::string left = text(parts[0], std::max(binding, sum));
      const std::string both = fmt::format("{} {} {}", left, symbol, text(parts[1], binding + 1));
      if (binding == comparison) return fmt::format("{}({})", spelling_.type, both);
      return binding < needed ? "(" + both + ")" : both;
    };
    const auto call = [&](const std::string& function) {
      const std::string first = text(parts[0]);
      return fmt::format("{}({}{})", function, first,
                         parts.size() > 1 ? ", " + text(parts[1]) : "");
    };
    // clang-format off
    switch (formula.operation()) {
      case Operation::number: return number(*formula.constant());
      case Operation::add: return infix("+", sum);
      case Operation::subtract: return infix("-", sum);
      case Operation::multiply: return infix("*", product);
      case Operation::divide: return infix("/", product);
      case Operation::less: return infix("<", comparison);
      case Operation::less_or_equal: return infix("<=", comparison);
      case Operation::equal: return infix("==", comparison);
      case Operation::unequal: return infix("!=", comparison);
      case Operation::negate: return "(-" + text(parts[0], tightest) + ")";
      case Operation::chain: return call("chain");
      case Operation::min: return call("least");
      case Operation::max: return call("greatest");
      case Operation::square: return call("square");
      case Operation::sign: return call("sign_of");
      case Operation::power: return call(spelling_.math + "pow");
      case Operation::atan2: return call(spelling_.math + "atan2");
      case Operation::whole_power: return fmt::format("raised<{}>({})", *parts[1].constant(), text(parts[0]));
      case Operation::choose: return choice(parts);
      default: return call(spelling_.math + std::string(function_for(formula.operation())));
    }
    // clang-format on
  }

 private:
  [[nodiscard]] std::string number(double value) const {
    return spelling_.type == "double" ? literal(value)
                                      : fmt::format("{}({})", spelling_.type, literal(value));
  }

  [[nodiscard]] std::string choice(std::span<const Formula> parts) const {
    const std::string condition = text(parts[0], sum);
    const std::string taken = text(parts[1]);
    return fmt::format("({} != 0 ? {} : {})", condition, taken, text(parts[2]));
  }

  const Spelling& spelling_;
};

/// Whether reading it from memory is faster, or safer in single precision, than working it out.
bool is_costly(const Formula& formula) {
  constexpr int most_cheap_nodes = 80;
  if (is_level_constant(formula)) return false;
  if (formula.nodes() > most_cheap_nodes) return true;
  switch (formula.operation()) {
    case Operation::divide:
      if (!is_level_constant(formula.arguments()[1])) return true;
      [[fallthrough]];
    case Operation::variable:
    case Operation::add:
    case Operation::subtract:
    case Operation::multiply:
    case Operation::negate:
    case Operation::square:
      return std::ranges::any_of(formula.arguments(), is_costly);
    default:
      return true;
  }
}

/// A division by a level's constant becomes a product.
Formula with_reciprocals(const Formula& formula) {
  if (formula.arguments().empty() || is_level_constant(formula)) return formula;
  std::vector<Formula> parts;
  for (const Formula& part : formula.arguments()) parts.push_back(with_reciprocals(part));
  if (formula.operation() == Operation::divide && is_level_constant(parts[1])) {
    return parts[0] * (1 / parts[1]);
  }
  return Formula::of(formula.operation(), std::move(parts));
}

std::string offsets_of(const Counts& offset) {
  return fmt::format("{}, {}, {}", offset[0], offset[1], offset[2]);
}

class StencilPrinter {
 public:
  StencilPrinter(const Model& model, const Analysis& analysis, const std::string& math)
      : model_(model),
        analysis_(analysis),
        exact_{"double", math, [this](const Formula& part) { return exact_name(part); }},
        fast_{"T", math, [this](const Formula& part) { return fast_name(part); }} {}

  PrintedStencil print() {
    std::string row;
    std::string terms;
    for (const auto& [offset, slope] : analysis_.slopes) {
      const std::string entry = fast(slope, product);
      row += fmt::format("    visit({}, {});\n", offsets_of(offset), entry);
      terms += fmt::format("{}{} * u({})", terms.empty() ? "" : " +\n           ", entry,
                           offsets_of(offset));
    }
    const std::string value = analysis_.is_linear ? terms : fast(model_.stencil.formula);
    const Formula& centre = analysis_.slopes[0].formula;
    const std::string inverse = analysis_.is_linear
                                    ? fmt::format("    return {};\n", fast(1 / centre))
                                    : fmt::format(guarded_inverse, fast(centre));
    if (constants_.empty()) number_in(constant_texts_, "0"), constants_.emplace_back(0);
    std::string legend;
    for (std::size_t n = 0; n < constants_.size(); ++n) {
      legend += fmt::format("//   c[{}] = {}\n", n, constant_texts_[n]);
    }
    std::string stores;
    for (std::size_t n = 0; n < tables_.size(); ++n) {
      stores += fmt::format("    store({}, {});\n", analysis_.fields.size() + n, tables_[n]);
    }
    return {
        fmt::format(outline, legend, locals("T"), value, inverse, row, locals("double"), stores),
        constants_, static_cast<int>(tables_.size())};
  }

 private:
  static constexpr const char* guarded_inverse =
      "    const T centre = {};\n    return centre != 0 ? 1 / centre : 0;\n";
  static constexpr const char* outline = R"(// The operator. Each level has its own
{0}template <class T>
struct Stencil : Coefficients<T> {{
  using Coefficients<T>::c;
  using Coefficients<T>::grid;
  using Coefficients<T>::stored;

  STENCIL_KERNEL Stencil(const Grid& level, const T* data) : Coefficients<T>(level, data) {{}}

  template <class Values>
  STENCIL_KERNEL T apply(Point p, const Values& u) const {{
{1}    return {2};
  }}

  /// One over the derivative by the point's own value.
  template <class Values>
  STENCIL_KERNEL T inverse_centre(Point p, const Values& u) const {{
{1}{3}  }}

  /// Visits each neighbour's offsets, with the derivative by its value.
  template <class Values, class Visit>
  STENCIL_KERNEL void row(Point p, const Values& u, Visit&& visit) const {{
{1}{4}  }}

  /// Works out the stored coefficients that no file gives.
  template <class Store>
  STENCIL_KERNEL void tabulate(Point p, Store&& store) const {{
{5}{6}  }}
}};
)";

  static std::size_t number_in(std::vector<std::string>& known, const std::string& text) {
    const std::size_t number = std::ranges::find(known, text) - known.begin();
    if (number == known.size()) known.push_back(text);
    return number;
  }

  [[nodiscard]] std::string locals(std::string_view type) const {
    constexpr std::string_view indices[] = {"p.i()", "p.j", "p.k"};
    const bool is_exact = type == "double";
    std::string text;
    for (int axis = 0; axis < 3 && (!is_exact || !tables_.empty()); ++axis) {
      if (is_exact && axis < model_.domain.axes) {
        text += fmt::format("    [[maybe_unused]] const double h{} = grid.spacing[{}];\n",
                            "xyz"[axis], axis);
      }
      if (!model_.stencil.formula.depends_on(static_cast<Variable>(axis))) continue;
      text += fmt::format(
          "    [[maybe_unused]] const {0} {1} = {0}(grid.lower[{2}]) + {3} * "
          "{0}(grid.spacing[{2}]);\n",
          type, "xyz"[axis], axis, indices[axis]);
    }
    return text;
  }

  std::string fast(const Formula& formula, int needed = comparison) {
    return Printer(fast_).text(with_reciprocals(formula), needed);
  }

  [[nodiscard]] std::string variable_name(Variable variable) const {
    if (const auto axis = axis_of_spacing(variable)) return fmt::format("h{}", "xyz"[*axis]);
    const auto value = grid_value_of(variable);
    if (!value) return {"xyz"[static_cast<int>(variable)]};
    if (value->field == 0) return fmt::format("u({})", offsets_of(value->offset));
    const auto plane = std::ranges::find(analysis_.fields, value->field) - analysis_.fields.begin();
    return fmt::format("stored({}, p, {})", plane, offsets_of(value->offset));
  }

  [[nodiscard]] std::optional<std::string> exact_name(const Formula& part) const {
    if (part.operation() != Operation::variable) return {};
    const std::string name = variable_name(part.variable());
    return grid_value_of(part.variable()) ? "double(" + name + ")" : name;
  }

  std::optional<std::string> fast_name(const Formula& part) {
    if (part.constant()) return {};
    if (is_level_constant(part)) {
      const std::size_t number = number_in(constant_texts_, printed(part, exact_));
      if (number == constants_.size()) constants_.push_back(part);
      return fmt::format("c[{}]", number);
    }
    if (part.operation() == Operation::variable) return variable_name(part.variable());
    if (uses_unknown(part) || !is_costly(part)) return {};
    const std::size_t table = number_in(tables_, printed(part, exact_));
    return fmt::format("stored({}, p)", analysis_.fields.size() + table);
  }

  const Model& model_;
  const Analysis& analysis_;
  Spelling exact_;
  Spelling fast_;
  std::vector<Formula> constants_;
  std::vector<std::string> constant_texts_;
  std::vector<std::string> tables_;
};

}  // namespace

std::string literal(double number) {
  if (std::isnan(number)) return "(0.0 * (1e300 * 1e300))";
  if (std::isinf(number)) return number > 0 ? "(1e300 * 1e300)" : "(-1e300 * 1e300)";
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string printed(const Formula& formula, const Spelling& spelling) {
  return Printer(spelling).text(formula);
}

PrintedStencil print_stencil(const Model& model, const Analysis& analysis,
                             const std::string& math) {
  return StencilPrinter(model, analysis, math).print();
}

}  // namespace yoke::stencil
