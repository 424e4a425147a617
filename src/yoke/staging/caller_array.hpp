#pragma once

#include <string_view>

#include "yoke/core/host_arrays.hpp"
#include "yoke/device/device.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke {

/// Dense columns in the caller's memory. A complex number is two adjacent doubles there, and counts
/// as two rows here: the real parts of `node_rows` numbers come first, then their imaginary parts.
struct CallerArray {
  double* values = nullptr;
  Index rows = 0;
  Index columns = 0;
  Device* device = nullptr;  // Null for the host.
  bool is_by_rows = false;
  bool is_complex = false;
  Index node_rows = 1;

  /// The rows that stand for one of the caller's.
  [[nodiscard]] YOKE_KERNEL int width() const { return is_complex ? 2 : 1; }
  [[nodiscard]] YOKE_KERNEL Index callers_row(Index row) const {
    return is_complex ? row / (2 * node_rows) * node_rows + row % node_rows : row;
  }
  /// The offset of a value from `values`.
  [[nodiscard]] YOKE_KERNEL GlobalIndex place(Index row, Index column) const {
    const GlobalIndex first = GlobalIndex{callers_row(row)} * width();
    const int part = is_complex ? row / node_rows % 2 : 0;
    return part + (is_by_rows ? first * columns + GlobalIndex{column} * width()
                              : GlobalIndex{column} * rows + first);
  }
  [[nodiscard]] std::size_t size() const { return std::size_t(rows) * columns; }
  /// Whether its values lie as those of a `HostArray` do.
  [[nodiscard]] bool is_by_columns() const {
    return (!is_by_rows || columns == 1) && node_rows == 1;
  }
};

/// Views a real array. If that is constant, nothing may write through the view.
inline CallerArray view_of(const HostArray& array) {
  return {const_cast<double*>(array.values.data()), array.rows, array.columns};
}

HostArray copy_of(const CallerArray& array);
/// Throws InputError, which names the array and the place of a value that is not finite.
HostArray finite_copy_of(const CallerArray& array, std::string_view name);
void copy_into(const CallerArray& array, const HostArray& from);

}  // namespace yoke
