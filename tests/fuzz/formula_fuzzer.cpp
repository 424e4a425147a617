#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "yoke/core/error.hpp"
#include "yoke/expr/grid_symbols.hpp"

// Any text is refused, or gives a formula whose program has the value that its tree has.
namespace yoke {
namespace {

constexpr double place[] = {0.3, -1.5, 2, 0};

double value_of(const Formula& formula) {
  if (const auto number = formula.constant()) return *number;
  const std::span<const Formula> parts = formula.arguments();
  if (parts.empty()) return place[static_cast<int>(formula.variable())];
  const double first = value_of(parts[0]);
  if (parts.size() == 3) return value_of(parts[first != 0 ? 1 : 2]);
  return result_of(formula.operation(), first, parts.size() == 2 ? value_of(parts[1]) : 0);
}

void check(const Formula& formula) {
  const double compiled = formula(place[0], place[1], place[2], place[3]);
  const double direct = value_of(formula);
  if (direct != compiled && !(std::isnan(direct) && std::isnan(compiled))) std::abort();
}

void read(std::string_view text) {
  const Constants constants{{"k", 2 * Formula(Variable::x)}, {"u", Formula(variable_of({}))}};
  if (text.find('u') != std::string_view::npos) {
    std::ignore = parse_grid_formula(text, constants, 2).derivative(variable_of({}));
    return;
  }
  const Formula formula = parse_formula(text, constants);
  check(formula);
  check(formula.derivative(Variable::x));
}

}  // namespace
}  // namespace yoke

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it so.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    yoke::read({reinterpret_cast<const char*>(bytes), size});
  } catch (const yoke::InputError& error) {
    if (*error.what() == 0) std::abort();
  }
  return 0;
}
