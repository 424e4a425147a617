#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "yoke/expr/formula.hpp"

// The names that every formula knows.
namespace yoke {

struct NamedFunction {
  std::string_view name;
  int arguments;
  Formula (*call)(std::vector<Formula> arguments);
  bool takes_more = false;  // min(a, b, c) is min(min(a, b), c).
};

std::span<const NamedFunction> named_functions();

/// Null if there is none.
const NamedFunction* function_named(std::string_view name);

/// x, y, z, t or pi.
std::optional<Formula> value_named(std::string_view name);

/// Whether formulas give `name` a meaning of their own.
bool is_reserved(std::string_view name);

}  // namespace yoke
