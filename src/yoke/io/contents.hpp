#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "yoke/core/host_arrays.hpp"
#include "yoke/io/shape.hpp"

namespace yoke::io {

/// What a file holds, sparse or dense as the file has it.
using Contents = std::variant<HostMatrix, HostArray>;

/// All that a reader finds. A file of PETSc or AmgX may hold a whole system.
struct FileContents {
  Contents first;
  std::optional<HostArray> rhs = {};
  std::optional<HostArray> guess = {};
  std::optional<int> block_size = {};
  std::vector<std::string> warnings = {};  // Without the file's name.
};

HostArray zero_array(Shape shape, bool is_complex);
HostArray to_dense(const HostMatrix& matrix);

/// Leaves out the zeros.
HostMatrix to_sparse(const HostArray& array);

/// Reorders an array whose values were stored one row after another.
void reorder_by_columns(HostArray& array);

}  // namespace yoke::io
