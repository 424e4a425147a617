#pragma once

#include <variant>

#include "yoke/core/host_arrays.hpp"
#include "yoke/io/shape.hpp"

namespace yoke::io {

/// What a file holds, sparse or dense as the file has it.
using Contents = std::variant<HostMatrix, HostArray>;

HostArray zero_array(Shape shape, bool is_complex);
HostArray to_dense(const HostMatrix& matrix);

/// Leaves out the zeros.
HostMatrix to_sparse(const HostArray& array);

/// Reorders an array whose values were stored one row after another.
void reorder_by_columns(HostArray& array);

}  // namespace yoke::io
