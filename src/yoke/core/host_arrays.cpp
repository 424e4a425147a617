#include "yoke/core/host_arrays.hpp"

namespace yoke {

Triangles triangles_of(const HostMatrix& matrix, GlobalIndex first_row) {
  Triangles found;
  for (Index row = 0; row < matrix.rows && !(found.has_lower && found.has_upper); ++row) {
    for (GlobalIndex at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      found.has_lower |= matrix.column(at) < first_row + row;
      found.has_upper |= matrix.column(at) > first_row + row;
    }
  }
  return found;
}

}  // namespace yoke
