#include "yoke/api/arguments.hpp"

#include <limits>

#include "yoke/api/device_import.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/staging/hints.hpp"
#include "yoke/yoke.h"

namespace yoke {
namespace {

using io::refuse;

constexpr int all_flags = YOKE_INDEX_64 | YOKE_ONE_BASED | YOKE_ON_DEVICE | YOKE_COMPLEX |
                          YOKE_ROW_MAJOR | YOKE_GUESS | YOKE_SYMMETRIC | YOKE_NO_UPDATES |
                          YOKE_TRANSPOSE | YOKE_CONJUGATE_TRANSPOSE;

constexpr int most_block_rows = 1024;

/// Null for an array of no elements, whose address means nothing.
template <class T>
const T* checked(std::string_view name, const T* array, GlobalIndex size) {
  if (size > 0 && array == nullptr) refuse("{} is NULL", name);
  return size > 0 ? array : nullptr;
}

}  // namespace

Arguments::Arguments(Handle& handle, int flags) : handle_(handle), flags_(flags) {
  if ((flags & ~all_flags) != 0) refuse("unknown flags: {:#x}", unsigned(flags & ~all_flags));
}

Transposition Arguments::transposition() const {
  if (has(YOKE_CONJUGATE_TRANSPOSE)) return Transposition::conjugate;
  return has(YOKE_TRANSPOSE) ? Transposition::plain : Transposition::none;
}

Device* Arguments::memory_of(std::initializer_list<const void*> arrays) const {
  return has(YOKE_ON_DEVICE) ? handle_.memory_of(arrays) : nullptr;
}

Index Arguments::count(std::string_view name, GlobalIndex value) {
  constexpr Index most = std::numeric_limits<Index>::max() - 1;
  if (value < 0) refuse("the number of {} is negative: {}", name, value);
  if (value > most) refuse("the number of {} is {}, but can be at most {}", name, value, most);
  return static_cast<Index>(value);
}

GivenValues Arguments::values(GlobalIndex entries, const double* data) const {
  if (entries < 0) refuse("the number of entries is negative: {}", entries);
  data = checked("values", data, entries);
  return {data, entries, has(YOKE_COMPLEX), memory_of({data})};
}

GivenMatrix Arguments::matrix(bool is_coo, GlobalIndex rows, GlobalIndex entries,
                              const void* row_indices, const void* column_of,
                              const double* data) const {
  const auto indices = [&](std::string_view name, const void* array, GlobalIndex size) {
    return GivenIndices{checked(name, array, size), has(YOKE_INDEX_64),
                        has(YOKE_ONE_BASED) ? 1 : 0};
  };
  GivenMatrix given{count("rows", rows), is_coo, {}, {}, values(entries, data)};
  given.is_triangle = has(YOKE_SYMMETRIC);
  given.may_be_updated = !has(YOKE_NO_UPDATES);
  if (rows == 0 && entries > 0) refuse("there are {} entries, but no rows", entries);
  given.row_indices =
      is_coo ? indices("row_of", row_indices, entries) : indices("row_starts", row_indices, rows);
  given.column_of = indices("column_of", column_of, entries);
  given.values.memory =
      memory_of({given.row_indices.data, given.column_of.data, given.values.data});
  return given;
}

GivenMatrix Arguments::blocks(GlobalIndex rows, GlobalIndex entries, int size,
                              const void* row_starts, const void* column_of,
                              const double* data) const {
  if (size < 1 || size > most_block_rows) {
    refuse("the block size is {}, but must be from 1 to {}", size, most_block_rows);
  }
  if (has(YOKE_COMPLEX)) refuse("blocks must be real; give a complex matrix as CSR");
  GivenMatrix given = matrix(false, rows, entries, row_starts, column_of, data);
  given.values.block_size = size;
  given.values.is_by_columns = size > 1 && !has(YOKE_ROW_MAJOR);
  return given;
}

CallerArray Arguments::dense(std::string_view name, GlobalIndex rows, int columns,
                             const double* data) const {
  const int width = has(YOKE_COMPLEX) ? 2 : 1;
  const Index real_rows = count("real rows", GlobalIndex{count("rows", rows)} * width);
  if (columns < (rows > 0 ? 1 : 0)) refuse("{} must have columns, but has {}", name, columns);
  data = checked(name, data, rows);
  return {const_cast<double*>(data), real_rows,           columns,
          memory_of({data}),         has(YOKE_ROW_MAJOR), has(YOKE_COMPLEX)};
}

std::optional<HostArray> Arguments::hint(std::string_view name, GlobalIndex rows, int columns,
                                         const double* data) const {
  if (data == nullptr) return std::nullopt;
  return import_hint(dense(name, rows, columns, data), name);
}

std::optional<HostArray> Arguments::integers(GlobalIndex rows, const void* data) const {
  if (data == nullptr) return std::nullopt;
  HostArray column = blank_array(count("rows", rows), 1);
  GivenIndices given{data, has(YOKE_INDEX_64)};
  HostCopies copies;
  if (Device* memory = rows > 0 ? memory_of({data}) : nullptr)
    given = copies.of(given, rows, *memory);
  for (Index i = 0; i < rows; ++i) column.values[i] = static_cast<double>(given.as_written(i));
  return column;
}

std::optional<HostMatrix> Arguments::sparse_hint(std::string_view name, GlobalIndex rows,
                                                 GlobalIndex columns, GlobalIndex entries,
                                                 const void* row_starts, const void* column_of,
                                                 const double* data) const {
  if (row_starts == nullptr) return std::nullopt;
  return io::at_place(name, [&] {
    HostCopies copies;
    const GivenMatrix given = copies.of(matrix(false, rows, entries, row_starts, column_of, data));
    Places places;
    HostMatrix copy = import_pattern(given, count("columns", columns), places);
    OrderedValues(given.values, copy, places, handle_.ranks()).write_to(copy);
    return copy;
  });
}

}  // namespace yoke
