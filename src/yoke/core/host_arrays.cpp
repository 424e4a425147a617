#include "yoke/core/host_arrays.hpp"

namespace yoke {

std::optional<std::string_view> only_triangle_of(const HostMatrix& matrix) {
  bool has_lower = false;
  bool has_upper = false;
  for (Index row = 0; row < matrix.rows && !(has_lower && has_upper); ++row) {
    for (GlobalIndex at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      has_lower |= matrix.column_of[at] < row;
      has_upper |= matrix.column_of[at] > row;
    }
  }
  if (has_lower == has_upper) return std::nullopt;
  return has_lower ? "lower" : "upper";
}

}  // namespace yoke
