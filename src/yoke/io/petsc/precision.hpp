#pragma once

#include <span>

#include "yoke/core/index.hpp"

namespace yoke::io {

/// A complex number in single precision is as wide as a real double, and a PETSc file does not say
/// which it holds. This tells whether values that were read as doubles are pairs of floats beyond
/// reasonable doubt. `row_starts` is empty, or that of a sparse matrix with these values.
bool are_pairs_of_floats(std::span<const double> values, std::span<const GlobalIndex> row_starts);

}  // namespace yoke::io
