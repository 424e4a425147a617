#pragma once

#include "yoke/expr/enclosure.hpp"

namespace yoke {

/// The same function, within these places and from time zero to `end`, with more of it in products
/// that can be `separated`: each `exp`, `sin` and `cos` of a place's part plus a time's is expanded
/// by its addition theorem.
Formula expanded(const Formula& formula, const Extent& places, double end);

}  // namespace yoke
