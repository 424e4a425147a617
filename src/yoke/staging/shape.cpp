#include "yoke/staging/shape.hpp"

#include <fmt/format.h>

#include <array>

#include "yoke/core/error.hpp"
#include "yoke/staging/hints.hpp"

namespace yoke {
namespace {

int columns_of(const std::optional<HostArray>& array) { return array ? array->columns : 0; }

/// Checks that this rank's share agrees with those of the others.
void check_own_rows(const Hints& hints, MatrixSize own, const Shape& shape) {
  if (own.entry_size != shape.entry_size) {
    throw InputError(
        fmt::format("the matrix has blocks of {} rows on one rank, and of {} on another",
                    own.entry_size, shape.entry_size));
  }
  if (own.columns != shape.rows) {
    throw InputError(
        fmt::format("the matrix is {} x {}, but must be square", shape.rows, own.columns));
  }
  const HintNames names;
  check_hint_sizes(hints, own.rows, names);
  if (const int size = given_block_size(hints, own.rows); size != shape.block_size) {
    throw InputError(fmt::format(
        "one rank's block size or coordinates give nodes of {} unknowns, and another's {}",
        shape.block_size, size > 0 ? fmt::format("of {}", size) : "are missing"));
  }
  const auto check = [&](const std::optional<HostArray>& array, Index rows, int columns,
                         std::string_view name) {
    if (array || columns > 0)
      check_shape(name, array ? array->rows : 0, columns_of(array), rows, columns);
  };
  check(hints.coordinates, own.rows / shape.rows_per_position, shape.dimensions, names.coordinates);
  check(hints.fields, own.rows, shape.has_fields ? 1 : 0, names.fields);
  check(hints.nullspace, own.rows, shape.null_modes, names.nullspace);
  check(hints.near_nullspace, own.rows, shape.near_null_modes, names.near_nullspace);
}

}  // namespace

void check_shape(std::string_view name, Index rows, Index columns, Index wanted_rows,
                 Index wanted_columns) {
  if (rows == wanted_rows && columns == wanted_columns && columns > 0) return;
  throw InputError(fmt::format("{} is {} x {}, but must be {} x {}", name, rows, columns,
                               wanted_rows, std::max(1, wanted_columns)));
}

Shape shape_of(const Hints& hints, MatrixSize own, Ranks& ranks) {
  std::array<double, 11> all{};
  if (own.rows > 0) {
    all = {1.0 * own.rows,
           1.0 * own.entries,
           1,
           1.0 * columns_of(hints.coordinates),
           1.0 * columns_of(hints.near_nullspace),
           1.0 * columns_of(hints.nullspace),
           1.0 * given_block_size(hints, own.rows),
           1.0 * own.entry_size,
           1.0 * columns_of(hints.edges),
           hints.coordinates ? 1.0 * own.rows / std::max(1, hints.coordinates->rows) : 1,
           1.0 * columns_of(hints.fields)};
  }
  ranks.reduce(all, 3);
  const auto count = [&](int k) { return static_cast<int>(all[k]); };
  const Shape shape{static_cast<GlobalIndex>(all[0]),
                    static_cast<GlobalIndex>(all[1]),
                    count(2),
                    count(3),
                    count(4),
                    count(5),
                    count(6),
                    count(7),
                    count(8),
                    std::max(1, count(9)),
                    count(10) > 0};
  if (shape.rows == 0) throw InputError("the matrix has no rows");
  if (own.rows > 0) check_own_rows(hints, own, shape);
  return shape;
}

HostArray blank_array(Index rows, Index columns) {
  return {rows, columns, std::vector<double>(std::size_t(rows) * columns), {}};
}

HostSystem blank_system(const Shape& shape, Index rows) {
  const auto array = [](Index length, int columns) -> std::optional<HostArray> {
    if (columns == 0) return std::nullopt;
    return blank_array(length, columns);
  };
  HostSystem system;
  system.matrix.rows = rows / shape.entry_size;
  system.matrix.columns = shape.rows / shape.entry_size;
  system.matrix.block_size = shape.entry_size;
  system.coordinates = array(rows / shape.rows_per_position, shape.dimensions);
  system.near_nullspace = array(rows, shape.near_null_modes);
  system.nullspace = array(rows, shape.null_modes);
  system.fields = array(rows, shape.has_fields ? 1 : 0);
  system.edges = array(rows, shape.edge_columns);
  if (shape.block_size > 0) system.block_size = shape.block_size;
  return system;
}

}  // namespace yoke
