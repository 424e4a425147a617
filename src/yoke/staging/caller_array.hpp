#pragma once

#include <string_view>

#include "yoke/core/host_arrays.hpp"
#include "yoke/device/device.hpp"
#include "yoke/device/kernel.hpp"

namespace yoke {

/// Dense columns in the caller's memory. A complex number counts as two rows.
struct CallerArray {
  double* values = nullptr;
  Index rows = 0;
  Index columns = 0;
  Device* device = nullptr;  // Null for the host.
  bool is_by_rows = false;
  bool is_complex = false;

  /// The rows that stand for one of the caller's.
  [[nodiscard]] YOKE_KERNEL int width() const { return is_complex ? 2 : 1; }
  [[nodiscard]] YOKE_KERNEL GlobalIndex place(Index row, Index column) const {
    if (!is_by_rows) return GlobalIndex{column} * rows + row;
    const int part = is_complex ? row % 2 : 0;
    return GlobalIndex{row - part} * columns + column * width() + part;
  }
  [[nodiscard]] std::size_t size() const { return std::size_t(rows) * columns; }
  [[nodiscard]] bool is_by_columns() const { return !is_by_rows || columns == 1; }
};

/// Of a real array. Nothing may write through the view of one that is constant.
inline CallerArray view_of(const HostArray& array) {
  return {const_cast<double*>(array.values.data()), array.rows, array.columns};
}

HostArray copy_of(const CallerArray& array);
/// Throws InputError, which names the array and the place of a value that is not finite.
HostArray finite_copy_of(const CallerArray& array, std::string_view name);
void copy_into(const CallerArray& array, const HostArray& from);

}  // namespace yoke
