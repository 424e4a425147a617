#include "read_problem.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "yoke/core/error.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/files.hpp"
#include "yoke/sparse/algebra/triangle.hpp"
#include "yoke/staging/hints.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {
namespace {

HostArray read_guess(const std::string& path, const HostArray& rhs, FileWarnings& warnings) {
  HostArray guess = read_array(path, {.rows = rhs.rows, .most_columns = rhs.columns}, &warnings);
  if (guess.columns != rhs.columns) {
    throw InputError(fmt::format("{}: --x0 is {} x {}, but must have the shape of b, {} x {}", path,
                                 guess.rows, guess.columns, rhs.rows, rhs.columns));
  }
  return guess;
}

HintNames names_in(const ProblemArguments& arguments) {
  return {.matrix = arguments.matrix,
          .block_size = "--block-size",
          .coordinates = arguments.coordinates.value_or("") + ": --coords",
          .near_nullspace = arguments.near_nullspace.value_or(""),
          .nullspace = arguments.nullspace.value_or(""),
          .way_to_give_modes = "with --near-nullspace",
          .first_column = 1};
}

/// The nodes are numbered as the edges meet them, so that any without an edge drop out.
HostArray read_edges(const std::string& path, const std::string& coordinates_path, Index rows,
                     FileWarnings& warnings) {
  const HostMatrix gradient = read_matrix(path, {}, &warnings);
  const HostArray places = read_array(coordinates_path, {.most_columns = 3}, &warnings);
  if (gradient.rows != rows || gradient.columns != places.rows || places.columns < 2 ||
      places.columns > 3) {
    throw InputError(
        fmt::format("{}: --discrete-gradient is {} x {} and --coords {} x {}, but they must be {} "
                    "x nodes, and nodes x 2 or 3",
                    path, gradient.rows, gradient.columns, places.rows, places.columns, rows));
  }
  HostArray edges = blank_array(rows, 2 + places.columns);
  std::vector<Index> numbers(places.rows, -1);
  Index nodes = 0;
  for (std::size_t i = 0; i < static_cast<std::size_t>(rows); ++i) {
    std::array<Index, 2> ends{-1, -1};
    double size = 0;
    for (GlobalIndex k = gradient.row_starts[i]; k < gradient.row_starts[i + 1]; ++k) {
      size += std::fabs(gradient.values[k]);
      if (std::fabs(gradient.values[k]) == 1)
        ends[gradient.values[k] < 0 ? 0 : 1] = gradient.column_of[k];
    }
    if (size != 2 || ends[0] < 0 || ends[1] < 0) {
      throw InputError(fmt::format(
          "{}: row {} of --discrete-gradient must have one -1 and one 1, at the ends of its edge. "
          "Keep the columns of fixed nodes",
          path, i + 1));
    }
    for (std::size_t e = 0; e < 2; ++e) {
      if (numbers[ends[e]] < 0) numbers[ends[e]] = nodes++;
      edges.values[e * rows + i] = numbers[ends[e]];
    }
    for (std::size_t d = 0; d < static_cast<std::size_t>(places.columns); ++d) {
      edges.values[(2 + d) * rows + i] =
          places.values[d * places.rows + ends[1]] - places.values[d * places.rows + ends[0]];
    }
  }
  return edges;
}

/// Mirrors a matrix that is said to be one triangle, and warns of one that only looks so.
HostMatrix whole_matrix(HostMatrix matrix, const ProblemArguments& arguments,
                        FileWarnings& warnings) {
  if (arguments.is_triangle) {
    return io::at_place(arguments.matrix + ": --symmetric",
                        [&] { return whole_of_triangle(matrix, *single_rank(), 1); });
  }
  if (const auto triangle = only_triangle_of(matrix)) {
    warnings.push_back(fmt::format(
        "{} holds only the {} triangle, and was solved as written. If it is half of a symmetric "
        "matrix, add --symmetric",
        arguments.matrix, *triangle));
  }
  return matrix;
}

}  // namespace

ProblemRead read_problem(const ProblemArguments& arguments) {
  ProblemRead read;
  auto& [problem, has_stored_rhs, warnings] = read;
  StoredSystem stored = read_system(arguments.matrix, &warnings);
  problem.matrix = whole_matrix(std::move(stored.matrix), arguments, warnings);
  const Index rows = problem.matrix.rows;

  problem.block_size = arguments.block_size;
  if (arguments.rhs) {
    problem.rhs = read_array(*arguments.rhs, {.rows = rows}, &warnings);
  } else {
    has_stored_rhs = stored.rhs.has_value();
    problem.rhs =
        stored.rhs ? std::move(*stored.rhs) : HostArray{rows, 1, std::vector<double>(rows, 1.0)};
    problem.guess = std::move(stored.guess);
  }
  if (arguments.guess) problem.guess = read_guess(*arguments.guess, problem.rhs, warnings);
  if (arguments.gradient) {
    if (problem.matrix.is_complex() || problem.rhs.is_complex() || problem.block_size > 1) {
      throw InputError("--discrete-gradient is for a real system with one unknown on each edge");
    }
    problem.edges = read_edges(*arguments.gradient, *arguments.coordinates, rows, warnings);
    problem.block_size = 1;
  } else if (arguments.coordinates) {
    problem.coordinates = read_array(*arguments.coordinates, {.most_columns = 3}, &warnings);
  } else if (!problem.block_size) {
    problem.block_size = stored.block_size;
  }
  if (arguments.near_nullspace)
    problem.near_nullspace = read_array(*arguments.near_nullspace, {.rows = rows}, &warnings);
  if (arguments.nullspace == "constant") {
    add_constant_mode(problem, rows);
  } else if (arguments.nullspace) {
    problem.nullspace = read_array(*arguments.nullspace, {.rows = rows}, &warnings);
  }
  const HintNames names = names_in(arguments);
  check_hint_values(problem, rows, true, names);
  check_hint_sizes(problem, rows, names);
  return read;
}

}  // namespace yoke
