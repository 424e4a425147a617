#pragma once

#include "yoke/solve/device_problem.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

/// `values` holds this rank's rows of each column in turn.
Columns upload_columns(const double* values, Index columns, const LayoutPtr& rows);

DeviceProblem with_hints(Matrix<double> matrix, const Hints& hints, int block_size);

}  // namespace yoke
