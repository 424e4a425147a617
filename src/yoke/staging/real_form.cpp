#include "yoke/staging/real_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/parts/layout.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

/// Where the real (0) or imaginary (1) part of row `index` goes, if `group` rows stay together.
Index real_index(Index index, int part, int group) {
  return index + (index / group + part) * group;
}

/// `node_rows` is 1 for a complex matrix, and else a multiple of the matrix's block size.
HostMatrix real_matrix(const HostMatrix& matrix, int node_rows) {
  const int group = node_rows / matrix.block_size;
  const int each = matrix.block_values();
  HostMatrix real;
  real.rows = 2 * matrix.rows;
  real.columns = 2 * matrix.columns;
  real.block_size = matrix.block_size;
  const GlobalIndex entries = matrix.entries() * (matrix.is_complex() ? 4 : 2);
  real.row_starts.reserve(real.rows + std::size_t{1});
  real.column_of.reserve(entries);
  real.values.reserve(entries * each);
  const auto append = [&](Index column, double value) {
    real.column_of.push_back(column);
    real.values.push_back(value);
  };
  for (Index row = 0; row < real.rows; ++row) {
    const int part = row / group % 2;
    const Index given = row / (2 * group) * group + row % group;
    for (GlobalIndex at = matrix.row_starts[given]; at < matrix.row_starts[given + 1]; ++at) {
      const Index column = real_index(matrix.column_of[at], part, group);
      // A real matrix does not couple the two parts, and stored zeros would only cost time.
      if (matrix.is_complex() && part == 1) append(column - 1, matrix.imaginary[at]);
      real.column_of.push_back(column);
      for (int k = 0; k < each; ++k) real.values.push_back(matrix.values[at * each + k]);
      if (matrix.is_complex() && part == 0) append(column + 1, -matrix.imaginary[at]);
    }
    real.row_starts.push_back(std::ssize(real.column_of));
  }
  return real;
}

/// The modes, and then i times each of them.
HostArray real_modes(const HostArray& modes, int group) {
  HostArray real = blank_array(2 * modes.rows, 2 * modes.columns);
  const std::size_t half = real.values.size() / 2;
  for (std::size_t k = 0; k < modes.values.size(); ++k) {
    const auto row = static_cast<Index>(k % modes.rows);
    const std::size_t at = 2 * (k - row) + real_index(row, 0, group);
    const double imaginary = modes.is_complex() ? modes.imaginary[k] : 0;
    real.values[at] = real.values[half + at + group] = modes.values[k];
    real.values[at + group] = imaginary;
    real.values[half + at] = -imaginary;
  }
  return real;
}

/// A real array with each `group` of rows twice.
HostArray for_both_copies(const HostArray& array, int group) {
  HostArray twice{2 * array.rows, array.columns};
  twice.values.reserve(2 * array.values.size());
  for (auto first = array.values.begin(); first != array.values.end(); first += group) {
    for (int part = 0; part < 2; ++part)
      twice.values.insert(twice.values.end(), first, first + group);
  }
  return twice;
}

void give_each_copy_its_nodes(HostArray& edges) {
  for (std::size_t k = 0; k < 2 * std::size_t(edges.rows); ++k) {
    if (edges.values[k] >= 0) edges.values[k] = 2 * edges.values[k] + static_cast<double>(k % 2);
  }
}

/// Collective: the rows of a real matrix's nodes, as given or as a sample of its rows shows.
int rows_of_node(const HostMatrix& matrix, const Shape& shape, const RanksPtr& ranks) {
  if (shape.block_size > 0 || shape.entry_size > 1)
    return std::lcm(std::max(1, shape.block_size), shape.entry_size);
  const std::unique_ptr<Device> cpu = make_cpu_device(1);
  const auto rows =
      std::make_shared<Layout>(std::vector{cpu.get()}, std::vector{matrix.rows}, ranks);
  return sample_block_size(matrix, *rows);
}

}  // namespace

RealForm::RealForm(const HostMatrix& matrix, const Hints& hints, const RanksPtr& ranks)
    : given_shape_(shape_of(hints, scalar_size(matrix), *ranks)) {
  constexpr Index most_rows = std::numeric_limits<Index>::max() / 2;
  if (given_shape_.rows > most_rows) {
    throw InputError(fmt::format("a complex system can have at most {} rows", most_rows));
  }
  const bool couples_parts = ranks->any(matrix.is_complex());
  const bool has_complex_modes =
      ranks->any(hints.near_nullspace && hints.near_nullspace->is_complex());
  if (!couples_parts) node_rows_ = rows_of_node(matrix, given_shape_, ranks);
  if (matrix.rows == 0) return;

  system_.matrix = real_matrix(matrix, node_rows_);
  if (hints.nullspace) system_.nullspace = real_modes(*hints.nullspace, node_rows_);
  if (const auto& modes = hints.near_nullspace) {
    system_.near_nullspace = couples_parts || has_complex_modes
                                 ? real_modes(*modes, node_rows_)
                                 : for_both_copies(*modes, node_rows_);
  }
  if (hints.fields) system_.fields = for_both_copies(*hints.fields, node_rows_);
  if (hints.edges) system_.edges = for_both_copies(*hints.edges, node_rows_);
  if (couples_parts) {
    if (hints.block_size) system_.block_size = 2 * *hints.block_size;
    return;
  }
  if (hints.edges) give_each_copy_its_nodes(*system_.edges);
  system_.block_size = hints.block_size;
  if (hints.coordinates) {
    system_.coordinates =
        for_both_copies(*hints.coordinates, node_rows_ / given_shape_.rows_per_position);
  }
  if (given_shape_.block_size == 0 && node_rows_ > 1) system_.block_size = node_rows_;
}

void RealForm::renew(const HostMatrix& matrix) {
  if (matrix.rows == 0) return;
  std::ranges::copy(real_matrix(matrix, node_rows_).values, system_.matrix.values.begin());
}

HostArray interleaved(const HostArray& vectors) {
  HostArray pairs = blank_array(2 * vectors.rows, vectors.columns);
  for (std::size_t i = 0; i < vectors.values.size(); ++i) pairs.values[2 * i] = vectors.values[i];
  for (std::size_t i = 0; i < vectors.imaginary.size(); ++i) {
    pairs.values[2 * i + 1] = vectors.imaginary[i];
  }
  return pairs;
}

HostArray complex_form(const HostArray& pairs) {
  const std::size_t count = pairs.values.size() / 2;
  HostArray vectors{pairs.rows / 2, pairs.columns, std::vector<double>(count),
                    std::vector<double>(count)};
  for (std::size_t i = 0; i < count; ++i) {
    vectors.values[i] = pairs.values[2 * i];
    vectors.imaginary[i] = pairs.values[2 * i + 1];
  }
  return vectors;
}

}  // namespace yoke
