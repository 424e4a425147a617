#include "yoke/solve/shape.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {
namespace {

int columns_of(const std::optional<HostArray>& array) { return array ? array->columns : 0; }

int given_block_size(const Problem& problem) {
  if (problem.block_size || !problem.coordinates) return problem.block_size.value_or(0);
  return problem.matrix.rows / std::max(1, problem.coordinates->rows);
}

void check_own_rows(const Problem& problem, const Shape& shape) {
  const Index rows = problem.matrix.rows;
  if (problem.matrix.columns != shape.rows) {
    throw InputError(fmt::format("the matrix is {} x {}, but must be square", shape.rows,
                                 problem.matrix.columns));
  }
  const auto check = [&](const HostArray* array, Index wanted_rows, int columns,
                         std::string_view name) {
    if (array == nullptr ? columns == 0
                         : array->rows == wanted_rows && array->columns == columns && columns > 0)
      return;
    throw InputError(
        fmt::format("{} is {} x {}, but must be {} x {}", name, array != nullptr ? array->rows : 0,
                    array != nullptr ? array->columns : 0, wanted_rows, std::max(1, columns)));
  };
  const auto given = [](const std::optional<HostArray>& array) {
    return array ? &*array : nullptr;
  };
  const int block_size = std::max(1, shape.block_size);
  if (given_block_size(problem) != shape.block_size || rows % block_size != 0) {
    throw InputError(
        fmt::format("{} rows do not divide into nodes of {} unknowns", rows, block_size));
  }
  check(&problem.rhs, rows, shape.rhs_columns, "b");
  check(given(problem.guess), rows, shape.guess_columns > 0 ? shape.rhs_columns : 0, "x0");
  check(given(problem.coordinates), rows / block_size, shape.dimensions,
        "the array of coordinates");
  check(given(problem.nullspace), rows, shape.null_modes, "the null space");
  check(given(problem.near_nullspace), rows, shape.near_null_modes, "the near null space");
  if (shape.near_null_modes > largest_block) {
    throw InputError(
        fmt::format("the near null space has {} real modes, but at most {} can be used",
                    shape.near_null_modes, largest_block));
  }
}

}  // namespace

Shape shape_of(const Problem& problem, Ranks& ranks) {
  const std::vector<double> rows = ranks.gather(problem.matrix.rows);
  std::array<double, 8> all{};
  if (problem.matrix.rows > 0) {
    all = {1.0 * problem.matrix.entries(),
           1,
           1.0 * problem.rhs.columns,
           1.0 * columns_of(problem.guess),
           1.0 * columns_of(problem.coordinates),
           1.0 * columns_of(problem.near_nullspace),
           1.0 * columns_of(problem.nullspace),
           1.0 * given_block_size(problem)};
  }
  ranks.reduce(all, 2);
  const auto count = [&](int k) { return static_cast<int>(all[k]); };
  const Shape shape{
      static_cast<GlobalIndex>(std::accumulate(rows.begin(), rows.end(), 0.0)),
      static_cast<GlobalIndex>(all[0]),
      static_cast<GlobalIndex>(std::accumulate(rows.begin(), rows.begin() + ranks.rank(), 0.0)),
      count(1),
      count(2),
      count(3),
      count(4),
      count(5),
      count(6),
      count(7)};
  if (shape.rows == 0) throw InputError("the matrix has no rows");
  if (problem.matrix.rows > 0) check_own_rows(problem, shape);
  return shape;
}

Problem blank_problem(const Shape& shape, Index rows) {
  const auto array = [](Index length, int columns) -> std::optional<HostArray> {
    if (columns == 0) return std::nullopt;
    return HostArray{length, columns, std::vector<double>(std::size_t(length) * columns), {}};
  };
  Problem problem;
  problem.matrix.rows = rows;
  problem.matrix.columns = static_cast<Index>(shape.rows);
  problem.rhs = *array(rows, shape.rhs_columns);
  problem.guess = array(rows, shape.guess_columns);
  problem.coordinates = array(rows / std::max(1, shape.block_size), shape.dimensions);
  problem.near_nullspace = array(rows, shape.near_null_modes);
  problem.nullspace = array(rows, shape.null_modes);
  if (shape.block_size > 0) problem.block_size = shape.block_size;
  return problem;
}

}  // namespace yoke
