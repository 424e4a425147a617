#include "yoke/staging/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "yoke/core/error.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {
namespace {

int columns_of(const std::optional<HostArray>& array) { return array ? array->columns : 0; }

int given_block_size(const Hints& hints, Index rows) {
  if (hints.block_size || !hints.coordinates) return hints.block_size.value_or(0);
  return rows / std::max(1, hints.coordinates->rows);
}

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
  const auto check = [&](const std::optional<HostArray>& array, Index rows, int columns,
                         std::string_view name) {
    if (!array && columns == 0) return;
    if (array && array->rows != rows) {
      throw InputError(fmt::format("{} is {} x {}, but must have {} rows", name, array->rows,
                                   array->columns, rows));
    }
    check_shape(name, array ? array->rows : 0, columns_of(array), rows, columns);
  };
  if (const auto& points = hints.coordinates; points && own.rows % std::max(1, points->rows) != 0) {
    throw InputError(fmt::format(
        "the coordinates are {} x {}, but {} rows do not divide among {} nodes. If some unknowns "
        "were removed or nodes differ, give the modes themselves as the near null space",
        points->rows, points->columns, own.rows, points->rows));
  }
  const int block_size = std::max(1, shape.block_size);
  if (given_block_size(hints, own.rows) != shape.block_size || own.rows % block_size != 0) {
    throw InputError(fmt::format("{} rows do not divide into nodes of {} unknowns; {}", own.rows,
                                 block_size, advice_on_block_size(own.rows)));
  }
  check(hints.coordinates, own.rows / block_size, shape.dimensions, "the array of coordinates");
  check(hints.nullspace, own.rows, shape.null_modes, "the null space");
  check(hints.near_nullspace, own.rows, shape.near_null_modes, "the near null space");
  if (shape.near_null_modes > largest_block) {
    throw InputError(
        fmt::format("the near null space has {} real modes, but at most {} can be used",
                    shape.near_null_modes, largest_block));
  }
}

}  // namespace

void check_shape(std::string_view name, Index rows, Index columns, Index wanted_rows,
                 Index wanted_columns) {
  if (rows == wanted_rows && columns == wanted_columns && columns > 0) return;
  throw InputError(fmt::format("{} is {} x {}, but must be {} x {}", name, rows, columns,
                               wanted_rows, std::max(1, wanted_columns)));
}

Shape shape_of(const Hints& hints, MatrixSize own, Ranks& ranks) {
  std::array<double, 9> all{};
  if (own.rows > 0) {
    all = {1.0 * own.rows,
           1.0 * own.entries,
           1,
           1.0 * columns_of(hints.coordinates),
           1.0 * columns_of(hints.near_nullspace),
           1.0 * columns_of(hints.nullspace),
           1.0 * given_block_size(hints, own.rows),
           1.0 * own.entry_size,
           1.0 * columns_of(hints.edges)};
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
                    count(8)};
  if (shape.rows == 0) throw InputError("the matrix has no rows");
  if (own.rows > 0) check_own_rows(hints, own, shape);
  return shape;
}

Shape shape_of(const HostSystem& system, Ranks& ranks) {
  return shape_of(system, scalar_size(system.matrix), ranks);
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
  system.matrix.columns = static_cast<Index>(shape.rows / shape.entry_size);
  system.matrix.block_size = shape.entry_size;
  system.coordinates = array(rows / std::max(1, shape.block_size), shape.dimensions);
  system.near_nullspace = array(rows, shape.near_null_modes);
  system.nullspace = array(rows, shape.null_modes);
  system.edges = array(rows, shape.edge_columns);
  if (shape.block_size > 0) system.block_size = shape.block_size;
  return system;
}

}  // namespace yoke
