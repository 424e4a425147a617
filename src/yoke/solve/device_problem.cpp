#include "yoke/solve/device_problem.hpp"

#include "yoke/multigrid/modes.hpp"
#include "yoke/sparse/transfer.hpp"

namespace yoke {
namespace {

Columns upload_columns(const HostArray& array, const LayoutPtr& layout) {
  Columns columns;
  for (Index c = 0; c < array.columns; ++c) {
    columns.emplace_back(layout, array.values.data() + std::size_t(c) * array.rows);
  }
  return columns;
}

}  // namespace

DeviceProblem upload(const Problem& problem, const LayoutPtr& rows, int block_size,
                     const LevelPlacer& placer) {
  DeviceProblem uploaded;
  uploaded.block_size = block_size;
  uploaded.placer = placer;
  uploaded.matrix = upload(problem.matrix, rows, rows);
  uploaded.rhs = upload_columns(problem.rhs, rows);
  if (problem.guess) uploaded.guess = upload_columns(*problem.guess, rows);
  if (problem.nullspace) uploaded.nullspace = upload_columns(*problem.nullspace, rows);
  if (problem.near_nullspace)
    uploaded.near_nullspace = upload_columns(*problem.near_nullspace, rows);
  if (problem.coordinates) {
    uploaded.coordinates = upload_columns(*problem.coordinates, rows->narrowed(block_size));
  }
  return uploaded;
}

Study::Study(const DeviceProblem& uploaded) : problem(uploaded), analysis(analyse(problem.matrix)) {
  const LayoutPtr& rows = problem.matrix.rows();
  if (problem.near_nullspace.empty() && !problem.coordinates.empty() &&
      problem.block_size <= largest_block) {
    rigid_body_modes_ = rigid_body_modes(rows, problem.coordinates);
  }
  for (const Vector<double>& vector : problem.nullspace) null_space.add(vector);
  for (std::size_t c = 0; c < problem.rhs.size() && !null_space.empty(); ++c) {
    combine(cleaned_rhs_.emplace_back(rows), {problem.rhs[c]});
    // The second pass removes the rounding of the first, which for b in the null space is all of
    // it.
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
