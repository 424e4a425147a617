#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "yoke/stencil/model.hpp"

// Formulas as C++. Only their trees are printed, so no text of the user's can reach a compiler.
namespace yoke::stencil {

/// With every digit.
std::string literal(double number);

struct Spelling {
  std::string type;  // Of numbers.
  std::string math;  // What stands before `exp`.
  /// The text for a part that is not to be written out. It must have one for every variable.
  std::function<std::optional<std::string>(const Formula&)> name_of;
};

std::string printed(const Formula& formula, const Spelling& spelling);

/// The struct `Stencil`, and what must be worked out for it beforehand.
struct PrintedStencil {
  std::string text;
  std::vector<Formula> constants;  // One number for each level.
  int tables = 0;                  // One for each point.
};

PrintedStencil print_stencil(const Model& model, const Analysis& analysis, const std::string& math);

}  // namespace yoke::stencil
