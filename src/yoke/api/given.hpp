#pragma once

#include "yoke/device/device.hpp"
#include "yoke/device/kernel.hpp"

// A matrix's arrays as the caller has them. Only their sizes have been checked.
namespace yoke {

struct GivenIndices {
  const void* data = nullptr;
  bool is_wide = false;
  int base = 0;

  [[nodiscard]] YOKE_KERNEL GlobalIndex as_written(GlobalIndex k) const {
    return is_wide ? static_cast<const std::int64_t*>(data)[k]
                   : static_cast<const std::int32_t*>(data)[k];
  }
  /// Counting from zero; -1 for anything below that.
  YOKE_KERNEL GlobalIndex operator[](GlobalIndex k) const {
    return larger<GlobalIndex>(as_written(k), base - 1) - base;
  }
};

struct GivenValues {
  const double* data = nullptr;
  GlobalIndex entries = 0;
  bool is_complex = false;
  Device* memory = nullptr;  // Null for the host.
  int block_size = 1;        // Above one, each entry is a real block, and rows count blocks too.
  bool is_by_columns = false;

  /// The doubles of an entry.
  [[nodiscard]] int width() const { return is_complex ? 2 : block_size * block_size; }
};

struct GivenMatrix {
  Index rows = 0;
  bool is_coo = false;
  GivenIndices row_indices;  // Each entry's row, or each row's start.
  GivenIndices column_of;
  GivenValues values;        // Its memory holds the indices too.
  bool is_triangle = false;  // Of a symmetric matrix.
  bool may_be_updated = true;

  [[nodiscard]] GlobalIndex entries() const { return values.entries; }
  [[nodiscard]] GlobalIndex row_index_count() const {
    if (is_coo) return entries();
    return row_indices.data == nullptr ? 0 : GlobalIndex{rows} + 1;
  }
};

}  // namespace yoke
