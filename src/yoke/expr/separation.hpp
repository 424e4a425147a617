#pragma once

#include <vector>

#include "yoke/expr/formula.hpp"

namespace yoke {

/// Whether they have the same operations on the same operands.
bool are_alike(const Formula& a, const Formula& b);

/// The product of two formulas, of which the first depends on time alone.
struct SeparatedTerm {
  Formula factor;
  Formula shape;
};

/// A few terms that add up to the formula, so that work on a shape can serve at all times. What
/// cannot be separated, such as a spot that moves, is in one term whose shape depends on time too.
/// A shape need not be finite while its factor is zero, nor a factor whose shape is zero.
std::vector<SeparatedTerm> separated(const Formula& formula);

}  // namespace yoke
