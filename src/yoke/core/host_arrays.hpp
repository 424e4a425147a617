#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "yoke/core/index.hpp"

namespace yoke {

/// A sparse matrix in host memory, by rows. Each row's columns ascend and none repeats.
struct HostMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<GlobalIndex> row_starts{0};
  std::vector<Index> column_of;
  std::vector<double> values;
  std::vector<double> imaginary;  // Empty for a real matrix, else as long as `values`.
  /// Above one, each entry is a real square block, stored by rows, and all counts are of blocks.
  int block_size = 1;

  [[nodiscard]] GlobalIndex entries() const { return row_starts.back(); }
  [[nodiscard]] int block_values() const { return block_size * block_size; }
  [[nodiscard]] bool is_complex() const { return !imaginary.empty(); }
};

/// "lower" or "upper", if all entries off the diagonal are there.
std::optional<std::string_view> only_triangle_of(const HostMatrix& matrix);

/// A dense array in host memory, one column after another.
struct HostArray {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values = {};
  std::vector<double> imaginary = {};  // Empty for a real array, else as long as `values`.

  [[nodiscard]] bool is_complex() const { return !imaginary.empty(); }
  bool operator==(const HostArray&) const = default;
};

}  // namespace yoke
