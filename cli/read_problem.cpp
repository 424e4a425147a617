#include "read_problem.hpp"

#include <fmt/format.h>

#include "yoke/core/error.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/files.hpp"
#include "yoke/sparse/algebra/triangle.hpp"
#include "yoke/staging/edges.hpp"
#include "yoke/staging/hints.hpp"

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
          .fields = arguments.fields.value_or("") + ": --fields",
          .gradient = arguments.gradient.value_or("") + ": --discrete-gradient",
          .way_to_give_modes = "with --near-nullspace",
          .first_column = 1};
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
  if (arguments.gradient) problem.gradient = read_matrix(*arguments.gradient, {}, &warnings);
  if (arguments.coordinates) {
    problem.coordinates = read_array(*arguments.coordinates, {.most_columns = 3}, &warnings);
  } else if (!problem.block_size) {
    problem.block_size = stored.block_size;
  }
  if (arguments.fields) {
    problem.fields = read_array(*arguments.fields, {.rows = rows, .most_columns = 1}, &warnings);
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
  // Here, its errors can name the files.
  if (problem.gradient) resolve_edges(problem, rows, single_rank(), names);
  check_hint_sizes(problem, rows, names);
  return read;
}

}  // namespace yoke
