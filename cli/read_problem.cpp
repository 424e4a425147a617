#include "read_problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "yoke/core/error.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/files.hpp"
#include "yoke/sparse/algebra/triangle.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {
namespace {

HostArray column_of_ones(Index rows) { return {rows, 1, std::vector<double>(rows, 1.0), {}}; }

HostArray read_guess(const std::string& path, const HostArray& rhs, FileWarnings& warnings) {
  HostArray guess = read_array(path, {.rows = rhs.rows, .most_columns = rhs.columns}, &warnings);
  if (guess.columns != rhs.columns) {
    throw InputError(fmt::format("{}: --x0 is {} x {}, but must have the shape of b, {} x {}", path,
                                 guess.rows, guess.columns, rhs.rows, rhs.columns));
  }
  return guess;
}

bool is_zero_column(const std::vector<double>& values, Index rows, Index column) {
  if (values.empty()) return true;
  const auto first = values.begin() + GlobalIndex{rows} * column;
  return std::all_of(first, first + rows, [](double value) { return value == 0; });
}

HostArray read_modes(const std::string& path, Index rows, FileWarnings& warnings) {
  HostArray modes = read_array(path, {.rows = rows}, &warnings);
  for (Index column = 0; column < modes.columns; ++column) {
    if (is_zero_column(modes.values, rows, column) &&
        is_zero_column(modes.imaginary, rows, column)) {
      throw InputError(
          fmt::format("{}: column {} is all zeros, so it is no mode", path, column + 1));
    }
  }
  return modes;
}

HostArray read_coordinates(const std::string& path, Index rows, std::optional<int> block_size,
                           FileWarnings& warnings) {
  HostArray coordinates = read_array(path, {.most_columns = 3}, &warnings);
  if (coordinates.is_complex()) throw InputError(fmt::format("{}: --coords must be real", path));
  const Index nodes = coordinates.rows;
  const Index dimension = coordinates.columns;
  if (dimension > 3 || rows % nodes != 0) {
    throw InputError(fmt::format(
        "{}: --coords is {} x {}, but must be nodes x dimension, with 1 to 3 columns and the same "
        "number of the matrix's {} rows at each node. If some unknowns were removed or nodes "
        "differ, give the modes themselves with --near-nullspace ({} x k)",
        path, nodes, dimension, rows, rows));
  }
  if (block_size && *block_size != rows / nodes) {
    throw InputError(fmt::format(
        "{}: --coords has {} nodes for {} rows, so {} unknowns a node, but --block-size is {}. "
        "Correct one, or give the modes themselves with --near-nullspace ({} x k)",
        path, nodes, rows, rows / nodes, *block_size, rows));
  }
  return coordinates;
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
  if (problem.block_size && rows % *problem.block_size != 0) {
    throw InputError(fmt::format("--block-size {} does not divide the {} rows of {}; {}",
                                 *problem.block_size, rows, arguments.matrix,
                                 advice_on_block_size(rows)));
  }
  if (arguments.rhs) {
    problem.rhs = read_array(*arguments.rhs, {.rows = rows}, &warnings);
  } else {
    has_stored_rhs = stored.rhs.has_value();
    problem.rhs = stored.rhs ? std::move(*stored.rhs) : column_of_ones(rows);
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
    problem.coordinates =
        read_coordinates(*arguments.coordinates, rows, problem.block_size, warnings);
  } else if (!problem.block_size) {
    problem.block_size = stored.block_size;
  }
  if (arguments.near_nullspace)
    problem.near_nullspace = read_modes(*arguments.near_nullspace, rows, warnings);
  if (arguments.nullspace == "constant") {
    problem.nullspace = column_of_ones(rows);
  } else if (arguments.nullspace) {
    problem.nullspace = read_modes(*arguments.nullspace, rows, warnings);
  }
  return read;
}

}  // namespace yoke
