#include "yoke/staging/upload.hpp"

#include <algorithm>

#include "yoke/sparse/distribution/transfer.hpp"

namespace yoke {
namespace {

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

}  // namespace yoke
