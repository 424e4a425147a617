#include "yoke/solve/device_problem.hpp"

#include <fmt/core.h>

#include <numeric>

#include "yoke/core/error.hpp"
#include "yoke/multigrid/modes.hpp"

namespace yoke {
namespace {

// Leaves room for the products of set-up within the 2^31 entries of a part.
constexpr GlobalIndex most_entries_per_part = GlobalIndex{1} << 30;

void check_shapes(const Problem& problem, int block_size) {
  const Index rows = problem.matrix.rows;
  if (rows == 0 || problem.matrix.columns != rows) {
    throw InputError(fmt::format("the matrix is {} x {}, but must be square and not empty", rows,
                                 problem.matrix.columns));
  }
  const auto check = [&](const HostArray& array, std::string_view name) {
    if (array.rows == rows && array.columns > 0) return;
    throw InputError(fmt::format("{} is {} x {}, but the matrix has {} rows", name, array.rows,
                                 array.columns, rows));
  };
  check(problem.rhs, "b");
  if (problem.guess) check(*problem.guess, "x0");
  if (problem.guess && problem.guess->columns != problem.rhs.columns) {
    throw InputError("x0 and b have different numbers of columns");
  }
  if (problem.nullspace) check(*problem.nullspace, "the null space");
  if (problem.near_nullspace) check(*problem.near_nullspace, "the near null space");
  if (problem.near_nullspace && problem.near_nullspace->columns > largest_block) {
    throw InputError(fmt::format("the near null space has {} real modes, but at most {} can be used",
                                 problem.near_nullspace->columns, largest_block));
  }
  if (block_size < 1 || rows % block_size != 0 ||
      (problem.coordinates && problem.coordinates->rows != rows / block_size)) {
    throw InputError(fmt::format("the {} rows do not divide into the given nodes", rows));
  }
}

/// Consecutive rows with about equal entries. Where there is room, cuts avoid every block size that
/// may be found later.
std::vector<Index> cut_rows(const HostMatrix& matrix, int parts, int block_size) {
  const GlobalIndex any_block = std::lcm(std::gcd(matrix.rows, 840), block_size);
  const GlobalIndex step = matrix.rows / any_block >= parts ? any_block : block_size;
  const GlobalIndex steps = matrix.rows / step;
  parts = static_cast<int>(std::min<GlobalIndex>(parts, steps));
  std::vector<Index> rows;
  for (GlobalIndex p = 1, done = 0; p <= parts; ++p) {
    GlobalIndex end = done + 1;
    while (end < steps - (parts - p) &&
           (p == parts || matrix.row_starts[end * step] * parts < matrix.entries() * p)) {
      end = p == parts ? steps : end + 1;
    }
    rows.push_back(static_cast<Index>((end - std::exchange(done, end)) * step));
  }
  return rows;
}

Columns upload_columns(const HostArray& array, const LayoutPtr& layout) {
  Columns columns;
  for (Index c = 0; c < array.columns; ++c) {
    columns.emplace_back(layout, array.values.data() + std::size_t(c) * array.rows);
  }
  return columns;
}

}  // namespace

DeviceProblem upload(const Problem& problem, const PlacementSettings& placement, Device& device) {
  DeviceProblem uploaded;
  uploaded.block_size = problem.block_size;
  if (problem.coordinates && !problem.block_size) {
    uploaded.block_size = problem.matrix.rows / std::max(1, problem.coordinates->rows);
  }
  const int block_size = uploaded.block_size.value_or(1);
  check_shapes(problem, block_size);

  const auto least_parts = static_cast<int>(1 + problem.matrix.entries() / most_entries_per_part);
  const std::vector<Index> counts =
      cut_rows(problem.matrix, std::max(least_parts, placement.parts.value_or(1)), block_size);
  const auto rows = std::make_shared<const Layout>(std::vector(counts.size(), &device), counts);
  uploaded.matrix = upload(problem.matrix, rows, rows);
  uploaded.rhs = upload_columns(problem.rhs, rows);
  if (problem.guess) uploaded.guess = upload_columns(*problem.guess, rows);
  if (problem.nullspace) uploaded.nullspace = upload_columns(*problem.nullspace, rows);
  if (problem.near_nullspace) uploaded.near_nullspace = upload_columns(*problem.near_nullspace, rows);
  if (problem.coordinates) {
    uploaded.coordinates = upload_columns(*problem.coordinates, rows->narrowed(block_size));
  }
  return uploaded;
}

Study::Study(const DeviceProblem& uploaded)
    : problem(uploaded),
      analysis(analyse(problem.matrix)),
      block_size(problem.block_size.value_or(analysis.block_size)) {
  const LayoutPtr& rows = problem.matrix.rows();
  if (problem.near_nullspace.empty() && !problem.coordinates.empty() && block_size <= largest_block) {
    rigid_body_modes_ = rigid_body_modes(rows, problem.coordinates);
  }
  for (const Vector<double>& vector : problem.nullspace) null_space.add(vector);
  for (std::size_t c = 0; c < problem.rhs.size() && !null_space.empty(); ++c) {
    combine(cleaned_rhs_.emplace_back(rows), {problem.rhs[c]});
    // The second pass removes the rounding of the first, which for b in the null space is all of it.
    null_space.remove_from(cleaned_rhs_[c]);
    null_space.remove_from(cleaned_rhs_[c]);
    if (norm(cleaned_rhs_[c]) < 1e-15 * norm(problem.rhs[c])) fill(cleaned_rhs_[c], 0);
  }
  if (analysis.annuls_constants) null_space.add(constant_modes(rows, 1)[0]);
}

const Columns* Study::modes() const {
  if (!problem.near_nullspace.empty()) return &problem.near_nullspace;
  return rigid_body_modes_.empty() ? nullptr : &rigid_body_modes_;
}

}  // namespace yoke
