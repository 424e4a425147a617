#pragma once

#include "yoke/solve/solve.hpp"

namespace yoke {

/// What all ranks' shares of a problem have in common. A count of zero is an array not given.
struct Shape {
  GlobalIndex rows = 0;
  GlobalIndex entries = 0;
  GlobalIndex first_row = 0;  // This rank's.
  int holders = 0;            // The ranks that have rows.
  int rhs_columns = 0;
  int guess_columns = 0;
  int dimensions = 0;
  int near_null_modes = 0;
  int null_modes = 0;
  int block_size = 0;
};

/// Collective. Throws InputError if the arrays do not fit the matrix, or those of another rank.
/// What a rank with no rows passes is ignored.
Shape shape_of(const Problem& problem, Ranks& ranks);

/// A problem of that shape with arrays of the given number of rows, and no entries yet.
Problem blank_problem(const Shape& shape, Index rows);

}  // namespace yoke
