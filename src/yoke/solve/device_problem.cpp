#include "yoke/solve/device_problem.hpp"

#include <algorithm>

#include "yoke/multigrid/modes.hpp"
#include "yoke/solve/null_search.hpp"
#include "yoke/solve/solve_kernels.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/transfer.hpp"

namespace yoke {
namespace {

Analysis analysis_of(const DeviceProblem& problem) {
  Analysis analysis = analyse(problem.matrix, problem.block_size);
  if (problem.function) restrict_to_function(analysis, *problem.function);
  return analysis;
}

/// The nodes are cut into parts as the rows are.
EdgeMesh upload_edges(const HostArray& edges, const LayoutPtr& rows) {
  std::vector<Index> nodes(edges.values.begin(),
                           edges.values.begin() + 2 * GlobalIndex{edges.rows});
  const auto count =
      static_cast<GlobalIndex>(rows->ranks().max(nodes.empty() ? 0 : 1 + std::ranges::max(nodes)));
  std::vector<Index> shares(rows->parts());
  const auto start = [&](int p) { return rows->first(p) * count / rows->total(); };
  for (int p = 0; p < rows->parts(); ++p) shares[p] = static_cast<Index>(start(p + 1) - start(p));

  const auto gradient = std::make_shared<HostMatrix>();
  gradient->rows = edges.rows;
  gradient->columns = static_cast<Index>(count);
  for (Index i = 0; i < edges.rows; ++i) {
    const auto [low, high] = std::minmax(nodes[i], nodes[edges.rows + i]);
    const double sign = low == nodes[i] ? 1 : -1;
    gradient->column_of.insert(gradient->column_of.end(), {low, high});
    gradient->values.insert(gradient->values.end(), {-sign, sign});
    gradient->row_starts.push_back(std::ssize(gradient->values));
  }
  return {upload(*gradient, rows, rows->with_rows(shares)),
          upload_columns(edges.values.data() + nodes.size(), edges.columns - 2, rows), false,
          gradient};
}

}  // namespace

GlobalIndex DeviceProblem::given_row(GlobalIndex row) const {
  const std::optional<std::vector<Index>> numbers = given_rows();
  if (!numbers) return row;
  const Layout& rows = *matrix.scalar_rows();
  const GlobalIndex own = row - rows.first(0);
  return static_cast<GlobalIndex>(
      rows.ranks().max(own >= 0 && own < rows.rank_rows() ? (*numbers)[own] : 0));
}

Columns upload_columns(const double* values, Index columns, const LayoutPtr& rows) {
  Columns uploaded;
  for (Index c = 0; c < columns; ++c) uploaded.emplace_back(rows, values + c * rows->rank_rows());
  return uploaded;
}

DeviceProblem with_hints(Matrix<double> matrix, const Hints& hints, int block_size) {
  const auto upload = [&](const std::optional<HostArray>& array, int width) {
    if (!array) return Columns();
    return upload_columns(array->values.data(), array->columns,
                          matrix.scalar_rows()->narrowed(width));
  };
  DeviceProblem problem;
  problem.block_size = block_size;
  problem.coordinates = upload(hints.coordinates, block_size);
  problem.near_nullspace = upload(hints.near_nullspace, 1);
  problem.nullspace = upload(hints.nullspace, 1);
  if (hints.edges) problem.edges = upload_edges(*hints.edges, matrix.scalar_rows());
  problem.matrix = std::move(matrix);
  return problem;
}

Study::Study(const DeviceProblem& uploaded) : Study(uploaded, analysis_of(uploaded)) {}

Study::Study(const DeviceProblem& uploaded, Analysis known)
    : problem(uploaded), analysis(std::move(known)) {
  const LayoutPtr& rows = problem.matrix.scalar_rows();
  if (problem.near_nullspace.empty() && !problem.coordinates.empty() &&
      problem.block_size <= largest_block) {
    rigid_body_modes_ = rigid_body_modes(rows, problem.coordinates);
  }
  for (const Vector<double>& vector : problem.nullspace) given_null_space_.add(vector);
  gather_null_space();
}

void Study::gather_null_space() {
  forget_left_null_space();
  null_space = NullSpace(analysis);
  null_space.set_bodies(analysis.bodies, problem.matrix.scalar_rows());
  for (const Vector<double>& vector : problem.nullspace) null_space.add(vector);
  if (analysis.bodies.count == 0 || modes() == nullptr || problem.function) return;
  // A body that can move may also turn.
  for (const Vector<double>& mode : *modes()) {
    if (is_null_vector(*this, mode)) null_space.add(mode);
  }
}

void Study::forget_left_null_space() {
  if (left_null_space) old_left_vectors_ = std::move(*left_null_space).take_basis();
  left_null_space.reset();
}

bool Study::renew() {
  const auto kind = [&] {
    return std::tuple(analysis.symmetric, analysis.complex_symmetric, analysis.bodies.count > 0,
                      analysis.zero_diagonals > 0, analysis.positive_diagonals > 0,
                      analysis.negative_diagonals > 0);
  };
  const auto before = kind();
  if (!scalars_.empty()) renew_scalars(problem.matrix, scalars_);
  analysis = analysis_of(problem);
  gather_null_space();
  return kind() == before;
}

Columns Study::cleaned(const Columns& rhs) const {
  Columns copies;
  const NullSpace& unreachable = left_null_space ? *left_null_space : given_null_space_;
  for (std::size_t c = 0; c < rhs.size() && !given_null_space_.empty(); ++c) {
    Vector<double>& b = copies.emplace_back(rhs[c].layout());
    combine(b, {rhs[c]});
    // The second pass removes the rounding of the first, which for b in the null space is all of
    // it.
    unreachable.remove_from(b);
    unreachable.remove_from(b);
    if (norm(b) < 1e-15 * norm(rhs[c])) fill(b, 0);
  }
  return copies;
}

bool Study::keep_reachable(Vector<double>& r, bool is_orthogonal) const {
  const bool may_have_empty_rows = analysis.zero_diagonals > 0;
  if (may_have_empty_rows) {
    for_each_row(*r.layout(), [&](int p) { return ClearEmptyRows{analysis.row_scales[p], r[p]}; });
  }
  const NullSpace* left = analysis.symmetric ? &null_space
                          : left_null_space  ? &*left_null_space
                                             : nullptr;
  if (left == nullptr || left->empty()) return may_have_empty_rows;
  is_orthogonal ? left->remove_from(r) : left->remove_from_residual(r);
  return true;
}

const Matrix<double>& Study::scalars() const {
  if (problem.matrix.block_rows() == 1) return problem.matrix;
  if (scalars_.empty()) scalars_ = to_scalars(problem.matrix);
  return scalars_;
}

int Study::relaxed_block_size() const {
  if (problem.block_size > 1) return problem.block_size;
  if (padded_block_size_ == 0) padded_block_size_ = sample_padded_block_size(problem.matrix);
  return padded_block_size_;
}

const Columns* Study::modes() const {
  if (!problem.near_nullspace.empty()) return &problem.near_nullspace;
  return rigid_body_modes_.empty() ? nullptr : &rigid_body_modes_;
}

}  // namespace yoke
