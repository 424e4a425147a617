#include "yoke/io/shape.hpp"

#include <algorithm>
#include <limits>

#include "yoke/io/errors.hpp"

namespace yoke::io {

Shape checked_shape(std::int64_t rows, std::int64_t columns, const ExpectedShape& expected) {
  constexpr std::int64_t most = std::numeric_limits<Index>::max();
  if (std::min(rows, columns) < 1) refuse("the size is {} x {}, which is empty", rows, columns);
  if (std::max(rows, columns) > most) {
    refuse("the size is {} x {}; at most {} rows and columns are supported", rows, columns, most);
  }
  if (expected.square && rows != columns) {
    refuse("the matrix is not square: it is {} x {}", rows, columns);
  }
  if (expected.rows && rows != *expected.rows && !(rows == 1 && columns == *expected.rows)) {
    refuse("wrong length: the size is {} x {}, but the matrix has {} rows", rows, columns,
           *expected.rows);
  }
  return {static_cast<Index>(rows), static_cast<Index>(columns)};
}

}  // namespace yoke::io
