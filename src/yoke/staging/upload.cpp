#include "yoke/staging/upload.hpp"

#include "yoke/staging/edges.hpp"

namespace yoke {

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
  if (const auto& points = hints.coordinates) {
    const Layout& rows = *matrix.scalar_rows();
    problem.has_nodal_coordinates = rows.ranks().any(points->rows < rows.rank_rows());
    problem.coordinates = upload(points, problem.has_nodal_coordinates ? block_size : 1);
  }
  problem.near_nullspace = upload(hints.near_nullspace, 1);
  problem.nullspace = upload(hints.nullspace, 1);
  problem.fields = upload(hints.fields, 1);
  if (hints.edges)
    problem.edges = upload_edges(*hints.edges, matrix.scalar_rows(), block_size == 2);
  problem.matrix = std::move(matrix);
  return problem;
}

}  // namespace yoke
