#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "yoke/core/column_pages.hpp"

namespace yoke {

/// A sparse matrix in host memory, by rows. Each row's columns ascend and none repeats.
struct HostMatrix {
  Index rows = 0;
  GlobalIndex columns = 0;
  std::vector<GlobalIndex> row_starts{0};
  std::vector<Index> column_of;
  std::vector<double> values;
  std::vector<double> imaginary;  // Empty for a real matrix, else as long as `values`.
  /// Above one, each entry is a real square block, stored by rows, and all counts are of blocks.
  int block_size = 1;
  /// Only one rank's share of a matrix with over 2^31 columns has them. `column` is right for all.
  std::vector<GlobalIndex> pages = {};

  [[nodiscard]] GlobalIndex column(GlobalIndex entry) const { return paging()(column_of[entry]); }
  [[nodiscard]] ColumnPages paging() const { return {pages.empty() ? nullptr : pages.data()}; }
  [[nodiscard]] bool needs_pages() const { return columns > most_unpaged_columns; }
  void take(PagedColumns paged) {
    column_of = std::move(paged.stored);
    pages = std::move(paged.pages);
  }
  [[nodiscard]] GlobalIndex entries() const { return row_starts.back(); }
  [[nodiscard]] int block_values() const { return block_size * block_size; }
  [[nodiscard]] bool is_complex() const { return !imaginary.empty(); }
};

/// On which sides of the diagonal there are entries.
struct Triangles {
  bool has_lower = false;
  bool has_upper = false;

  /// "lower" or "upper", if there is just one.
  [[nodiscard]] std::optional<std::string_view> only_one() const {
    if (has_lower == has_upper) return std::nullopt;
    return has_lower ? "lower" : "upper";
  }
};

/// For the rows of a square matrix from `first_row` on.
Triangles triangles_of(const HostMatrix& matrix, GlobalIndex first_row = 0);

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
