#include "yoke/staging/real_form.hpp"

#include <fmt/format.h>

#include <limits>

#include "yoke/core/error.hpp"

namespace yoke {
namespace {

HostMatrix real_matrix(const HostMatrix& matrix) {
  HostMatrix real;
  real.rows = 2 * matrix.rows;
  real.columns = 2 * matrix.columns;
  const GlobalIndex entries = matrix.entries() * (matrix.is_complex() ? 4 : 2);
  real.row_starts.reserve(real.rows + std::size_t{1});
  real.column_of.reserve(entries);
  real.values.reserve(entries);
  const auto append = [&](Index column, double value) {
    real.column_of.push_back(column);
    real.values.push_back(value);
  };
  for (Index row = 0; row < real.rows; ++row) {
    const bool is_imaginary_row = row % 2 == 1;
    for (GlobalIndex at = matrix.row_starts[row / 2]; at < matrix.row_starts[row / 2 + 1]; ++at) {
      const Index column = 2 * matrix.column_of[at];
      // A real matrix does not couple the two parts, and stored zeros would only cost time.
      if (matrix.is_complex() && is_imaginary_row) append(column, matrix.imaginary[at]);
      append(column + row % 2, matrix.values[at]);
      if (matrix.is_complex() && !is_imaginary_row) append(column + 1, -matrix.imaginary[at]);
    }
    real.row_starts.push_back(static_cast<GlobalIndex>(real.values.size()));
  }
  return real;
}

HostArray real_vectors(const HostArray& vectors) {
  HostArray real{2 * vectors.rows, vectors.columns, {}, {}};
  real.values.resize(2 * vectors.values.size());
  for (std::size_t i = 0; i < vectors.values.size(); ++i) real.values[2 * i] = vectors.values[i];
  for (std::size_t i = 0; i < vectors.imaginary.size(); ++i) {
    real.values[2 * i + 1] = vectors.imaginary[i];
  }
  return real;
}

/// The modes, and then i times each of them.
HostArray real_modes(const HostArray& modes) {
  HostArray real = real_vectors(modes);
  const std::size_t half = real.values.size();
  real.columns *= 2;
  real.values.resize(2 * half);
  for (std::size_t i = 0; i < half; i += 2) {
    real.values[half + i] = -real.values[i + 1];
    real.values[half + i + 1] = real.values[i];
  }
  return real;
}

}  // namespace

bool is_complex(const Problem& problem) {
  const auto is_given_complex = [](const auto& array) { return array && array->is_complex(); };
  return problem.matrix.is_complex() || problem.rhs.is_complex() ||
         is_given_complex(problem.guess) || is_given_complex(problem.near_nullspace) ||
         is_given_complex(problem.nullspace);
}

HostSystem real_form(const HostSystem& system) {
  constexpr Index most_rows = std::numeric_limits<Index>::max() / 2;
  if (system.matrix.columns > most_rows) {
    throw InputError(fmt::format("a complex system can have at most {} rows", most_rows));
  }
  HostSystem real;
  real.matrix = real_matrix(system.matrix);
  if (system.near_nullspace) real.near_nullspace = real_modes(*system.near_nullspace);
  if (system.nullspace) real.nullspace = real_modes(*system.nullspace);
  if (system.block_size) real.block_size = 2 * *system.block_size;
  return real;
}

Problem real_form(const Problem& problem) {
  Problem real{real_form(static_cast<const HostSystem&>(problem)), real_vectors(problem.rhs), {}};
  if (problem.guess) real.guess = real_vectors(*problem.guess);
  return real;
}

HostArray complex_form(const HostArray& interleaved) {
  const std::size_t count = interleaved.values.size() / 2;
  HostArray vectors{interleaved.rows / 2, interleaved.columns, std::vector<double>(count),
                    std::vector<double>(count)};
  for (std::size_t i = 0; i < count; ++i) {
    vectors.values[i] = interleaved.values[2 * i];
    vectors.imaginary[i] = interleaved.values[2 * i + 1];
  }
  return vectors;
}

}  // namespace yoke
