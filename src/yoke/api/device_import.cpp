#include "yoke/api/device_import.hpp"

#include "yoke/api/import_kernels.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

// The Galerkin products of a larger part could outgrow an Index.
constexpr GlobalIndex most_entries = GlobalIndex{1} << 30;

Buffer<Index> narrowed(Device& device, const GivenIndices& indices, Index count, Index most) {
  Buffer<Index> narrow(device, count);
  launch(device, count, NarrowIndex{indices, most, narrow.data()});
  return narrow;
}

}  // namespace

Matrix<double> import_on_device(const GivenMatrix& given, const RanksPtr& ranks) {
  if (given.is_coo || given.values.is_complex || given.rows == 0 || given.entries() == 0 ||
      std::max<GlobalIndex>(given.entries(), given.rows) > most_entries) {
    return {};
  }
  Device& device = *given.values.memory;
  const auto entries = static_cast<Index>(given.entries());
  const int size = given.values.block_size;
  std::vector<MatrixPart<double>> parts;
  parts.push_back({narrowed(device, given.row_indices, given.rows + 1, entries),
                   narrowed(device, given.column_of, entries, given.rows - 1),
                   Buffer<double>(device, size == 1 ? entries : 0)});

  const auto rows = std::make_shared<Layout>(std::vector{&device}, std::vector{given.rows}, ranks);
  Matrix<double> matrix(rows, std::make_shared<Exchange>(rows), std::move(parts), size, size);
  if (!take_values(matrix, given.values)) return {};
  const CountDisorder disorder{given.rows, entries, matrix[0].starts, matrix[0].column_of};
  return reduce_to_host(device, given.rows, disorder, matrix.lanes())[0] == 0 ? matrix
                                                                              : Matrix<double>();
}

bool has_pattern_of(const Matrix<double>& matrix, const GivenMatrix& given) {
  const MatrixView<double> stored = matrix[0];
  const auto is_same = [&](const GivenIndices& indices, const Index* own, Index count) {
    return reduce_to_host(matrix.device(0), count, CountOtherIndices{indices, own})[0] == 0;
  };
  return !given.is_coo && given.values.memory == &matrix.device(0) && given.rows == stored.rows &&
         given.entries() == stored.entries &&
         is_same(given.row_indices, stored.starts, stored.rows + 1) &&
         is_same(given.column_of, stored.column_of, stored.entries);
}

bool take_values(Matrix<double>& matrix, const GivenValues& values) {
  if (values.block_size > 1) return replace_blocks(matrix, values.data, values.is_by_columns);
  const auto count = static_cast<Index>(values.entries);
  if (reduce_to_host(*values.memory, count, CountNotFinite{values.data})[0] > 0) return false;
  copy_values(matrix.device(0), matrix.values_to_renew(0), values.data, count);
  return true;
}

GivenValues HostCopies::of(GivenValues values) {
  if (values.memory == nullptr) return values;
  values_ = read_values(*values.memory, values.data, values.entries * values.width());
  values.data = values_.data();
  values.memory = nullptr;
  return values;
}

GivenIndices HostCopies::of(GivenIndices indices, GlobalIndex count, Device& memory) {
  indices_.push_back(read_values(memory, static_cast<const std::byte*>(indices.data),
                                 count * (indices.is_wide ? 8 : 4)));
  indices.data = indices_.back().data();
  return indices;
}

GivenMatrix HostCopies::of(GivenMatrix matrix) {
  if (matrix.values.memory == nullptr) return matrix;
  Device& memory = *matrix.values.memory;
  matrix.row_indices = of(matrix.row_indices, matrix.row_index_count(), memory);
  matrix.column_of = of(matrix.column_of, matrix.entries(), memory);
  matrix.values = of(matrix.values);
  return matrix;
}

}  // namespace yoke
