#include "yoke/io/petsc/petsc_binary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <string>

#include "yoke/io/errors.hpp"
#include "yoke/io/memory_check.hpp"
#include "yoke/io/numbers.hpp"
#include "yoke/io/petsc/precision.hpp"
#include "yoke/io/sorted_rows.hpp"

// All is big-endian. An object starts with these integers, of 32 or 64 bits as PETSc was built:
//   a matrix      class, rows, columns, entries; then each row's length, the columns, the values
//   a dense one   class, rows, columns, -1; then the values by rows
//   a vector      class, rows; then the values
//   an index set  class, count; then the indices
namespace yoke::io {
namespace {

constexpr std::int64_t vector_class = 1211214;
constexpr std::int64_t matrix_class = 1211216;
constexpr std::int64_t index_set_class = 1211218;

template <class Unsigned>
Unsigned big_endian(const char* bytes) {
  Unsigned value = 0;
  for (std::size_t k = 0; k < sizeof value; ++k) {
    value = value << 8 | static_cast<unsigned char>(bytes[k]);
  }
  return value;
}

std::int64_t integer_at(const char* bytes, std::int64_t width) {
  if (width == 4) return static_cast<std::int32_t>(big_endian<std::uint32_t>(bytes));
  return static_cast<std::int64_t>(big_endian<std::uint64_t>(bytes));
}

bool is_class(std::int64_t number) {
  return number == vector_class || number == matrix_class || number == index_set_class;
}

struct Object {
  std::int64_t kind = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t entries = 0;
  const char* row_lengths = nullptr;  // Of a sparse matrix, as is the next.
  const char* column_of = nullptr;
  const char* values = nullptr;
};

/// The file does not record the widths of its numbers.
struct Widths {
  std::int64_t index;
  std::int64_t scalar;
};

/// Refuses a file that these widths do not part into whole objects.
std::vector<Object> objects_in(std::string_view file, Widths widths) {
  std::string_view rest = file;
  const auto take = [&](std::int64_t count, std::int64_t width) {
    if (count < 0) refuse("a size in this PETSc file is negative; it is damaged");
    if (count > std::ssize(rest) / width) {
      refuse("this PETSc file is truncated, or its values are not in double precision");
    }
    const char* start = rest.data();
    rest.remove_prefix(count * width);
    return start;
  };
  const auto integer = [&] { return integer_at(take(1, widths.index), widths.index); };
  std::vector<Object> objects;
  while (!rest.empty()) {
    const std::size_t start = file.size() - rest.size();
    Object object{.kind = integer()};
    if (!is_class(object.kind)) {
      refuse("byte {}: no matrix or vector of PETSc starts here; the file is damaged or truncated",
             start);
    }
    object.entries = object.rows = integer();
    if (object.kind == index_set_class) {
      take(object.rows, widths.index);
      continue;
    }
    if (object.kind == matrix_class) {
      object.columns = integer();
      object.entries = integer();
      if (object.entries == -1) {
        object.entries = checked_shape(object.rows, object.columns, {}).elements();
      } else {
        object.row_lengths = take(object.rows, widths.index);
        object.column_of = take(object.entries, widths.index);
      }
    }
    object.values = take(object.entries, widths.scalar);
    objects.push_back(object);
  }
  return objects;
}

/// `row_starts` are those of a sparse matrix.
Numbers values_of(const Object& object, Widths widths,
                  std::span<const GlobalIndex> row_starts = {}) {
  const bool is_complex = widths.scalar == 16;
  Numbers numbers{std::vector<double>(object.entries),
                  std::vector<double>(is_complex ? object.entries : 0)};
  for (std::int64_t k = 0; k < object.entries; ++k) {
    const auto part = [&](int offset) {
      const char* bytes = object.values + k * widths.scalar + offset;
      const auto value = std::bit_cast<double>(big_endian<std::uint64_t>(bytes));
      if (!std::isfinite(value)) {
        refuse("value {} of the {} is {}; every value must be finite", k,
               object.kind == matrix_class ? "matrix" : "vector",
               std::isnan(value) ? "NaN" : "infinite");
      }
      return value;
    };
    numbers.values[k] = part(0);
    if (is_complex) numbers.imaginary[k] = part(8);
  }
  if (!is_complex && are_pairs_of_floats(numbers.values, row_starts)) {
    refuse(
        "the values in this PETSc file look like complex numbers in single precision, but Yoke "
        "reads only double precision. Write it with a PETSc built for that, or as Matrix Market");
  }
  return numbers;
}

HostArray dense_of(const Object& object, Widths widths, const ExpectedShape& expected) {
  const Shape shape = checked_shape(object.rows, object.columns, expected);
  Numbers numbers = values_of(object, widths);
  HostArray array{shape.rows, shape.columns, std::move(numbers.values),
                  std::move(numbers.imaginary)};
  reorder_by_columns(array);
  return array;
}

HostMatrix sparse_of(const Object& object, Widths widths, const ExpectedShape& expected) {
  const Shape shape = checked_shape(object.rows, object.columns, expected);
  HostMatrix matrix;
  matrix.rows = shape.rows;
  matrix.columns = shape.columns;
  matrix.column_of.resize(object.entries);
  for (Index row = 0; row < shape.rows; ++row) {
    const std::int64_t length = integer_at(object.row_lengths + row * widths.index, widths.index);
    const std::int64_t start = matrix.entries();
    if (length < 0 || length > object.entries - start) {
      refuse("row {} has the length {}, which does not fit the matrix's {} entries", row, length,
             object.entries);
    }
    for (std::int64_t k = start; k < start + length; ++k) {
      const std::int64_t column = integer_at(object.column_of + k * widths.index, widths.index);
      if (column < 0 || column >= shape.columns) {
        refuse("row {} has the column {}, which is out of range: it must be from 0 to {}", row,
               column, shape.columns - 1);
      }
      matrix.column_of[k] = static_cast<Index>(column);
    }
    matrix.row_starts.push_back(start + length);
  }
  if (matrix.entries() != object.entries) {
    refuse("the rows have {} entries, but the header says {}", matrix.entries(), object.entries);
  }
  Numbers numbers = values_of(object, widths, matrix.row_starts);
  matrix.values = std::move(numbers.values);
  matrix.imaginary = std::move(numbers.imaginary);
  sort_and_sum_rows(matrix);
  return matrix;
}

std::string bytes_of(ByteSource& source) {
  constexpr std::size_t step = 1 << 20;
  std::string bytes;
  for (std::size_t count = 1; count > 0;) {
    const std::size_t start = bytes.size();
    check_memory(3.0 * start, "the file up to here");  // With the arrays that it becomes.
    bytes.resize(start + std::min<std::size_t>(step, source.most_bytes()));
    count = source.read(std::span(bytes).subspan(start));
    bytes.resize(start + count);
  }
  return bytes;
}

}  // namespace

bool starts_as_petsc(std::string_view head) {
  return head.size() == 8 &&
         (is_class(integer_at(head.data(), 4)) || is_class(integer_at(head.data(), 8)));
}

FileContents read_petsc_binary(ByteSource& source, const ExpectedShape& expected) {
  const std::string file = bytes_of(source);
  Widths widths{is_class(integer_at(file.data(), 4)) ? 4 : 8, 8};
  std::vector<Object> objects;
  try {
    objects = objects_in(file, widths);
  } catch (const InputError& as_real) {
    widths.scalar = 16;
    try {
      objects = objects_in(file, widths);
    } catch (const InputError&) {
      throw InputError(as_real.what());
    }
  }
  if (objects.empty()) refuse("this PETSc file holds only indices, and no matrix or vector");

  const auto matrix = std::ranges::find(objects, matrix_class, &Object::kind);
  const auto vector = std::ranges::find(objects, vector_class, &Object::kind);
  const Object& first = matrix != objects.end() ? *matrix : *vector;
  FileContents read{first.row_lengths != nullptr ? Contents(sparse_of(first, widths, expected))
                                                 : Contents(dense_of(first, widths, expected))};
  if (matrix != objects.end() && vector != objects.end()) {
    read.rhs = at_place("the vector beside the matrix", [&] {
      return dense_of(*vector, widths, {.rows = static_cast<Index>(matrix->rows)});
    });
  }
  if (const std::size_t used = read.rhs ? 2 : 1; objects.size() > used) {
    read.warnings.push_back(fmt::format("of its {} matrices and vectors, only the first {} read",
                                        objects.size(),
                                        read.rhs ? "matrix and the first vector are" : "is"));
  }
  return read;
}

}  // namespace yoke::io
