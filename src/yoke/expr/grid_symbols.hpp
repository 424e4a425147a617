#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "yoke/expr/parser.hpp"

// The variables that a formula has on a grid, beyond x, y, z and t. They can be differentiated by,
// but must be substituted before the formula is compiled.
namespace yoke {

inline constexpr int largest_offset = 15;

/// A field's value at a neighbour. Field 0 is the unknown.
struct GridValue {
  int field = 0;
  std::array<int, 3> offset = {};
};

Variable spacing_along(int axis);
Variable variable_of(const GridValue& value);
std::optional<int> axis_of_spacing(Variable variable);
std::optional<GridValue> grid_value_of(Variable variable);

/// Puts what `replacement` returns in the place of each variable.
Formula substituted(const Formula& formula, const std::function<Formula(Variable)>& replacement);

/// The formula as it reads so many spacings away. Throws InputError if that is no corner of the
/// grid, but the formula needs a field there.
Formula shifted(const Formula& formula, const std::array<double, 3>& steps);

/// As `parse_formula`, and any name may be followed by offsets, as in `u[1,0]`.
Formula parse_grid_formula(std::string_view text, const Constants& constants, int axes);

}  // namespace yoke
