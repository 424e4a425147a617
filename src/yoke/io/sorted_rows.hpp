#pragma once

#include "yoke/core/host_arrays.hpp"

namespace yoke::io {

/// Puts the columns of each row in ascending order, and sums repeats in the order they stand in.
/// A message counts the rows from `first_row`.
void sort_and_sum_rows(HostMatrix& matrix, GlobalIndex first_row = 0);

}  // namespace yoke::io
