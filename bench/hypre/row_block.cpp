#include "row_block.hpp"

#include <mpi.h>

#include <limits>
#include <numeric>

#include "yoke/core/error.hpp"

namespace yoke::bench {
namespace {

/// The number of items between each two neighbouring bounds.
template <class T>
std::vector<int> lengths_between(const std::vector<T>& bounds) {
  std::vector<int> lengths(bounds.size() - 1);
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = bounds[i + 1] - bounds[i];
  return lengths;
}

/// Rank r gets the root's items from `bounds[r]` up to `bounds[r + 1]`.
template <class T>
std::vector<T> scatter(const std::vector<T>& whole, std::vector<int> bounds, MPI_Datatype type) {
  MPI_Bcast(bounds.data(), static_cast<int>(bounds.size()), MPI_INT, root_rank, MPI_COMM_WORLD);
  const std::vector<int> counts = lengths_between(bounds);
  std::vector<T> own(counts[this_rank()]);
  MPI_Scatterv(whole.data(), counts.data(), bounds.data(), type, own.data(), counts[this_rank()],
               type, root_rank, MPI_COMM_WORLD);
  return own;
}

}  // namespace

int this_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

RowBlock scatter_rows(const Problem& problem) {
  const HostMatrix& matrix = problem.matrix;
  if (matrix.entries() > std::numeric_limits<int>::max()) {
    throw ResourceError("the matrix has too many entries for 32-bit indices");
  }
  RowBlock block;
  if (problem.coordinates) block.unknowns_per_node = matrix.rows / problem.coordinates->rows;
  const GlobalIndex nodes = matrix.rows / block.unknowns_per_node;
  std::vector<int> row_bounds;
  std::vector<int> entry_bounds;
  for (int rank = 0; rank <= rank_count(); ++rank) {
    row_bounds.push_back(static_cast<int>(nodes * rank / rank_count() * block.unknowns_per_node));
    entry_bounds.push_back(static_cast<int>(matrix.row_starts[row_bounds.back()]));
  }

  MPI_Bcast(&block.unknowns_per_node, 1, MPI_INT, root_rank, MPI_COMM_WORLD);
  MPI_Scatter(row_bounds.data(), 1, MPI_INT, &block.first_row, 1, MPI_INT, root_rank,
              MPI_COMM_WORLD);
  block.row_lengths = scatter(lengths_between(matrix.row_starts), row_bounds, MPI_INT);
  block.column_of = scatter(matrix.column_of, entry_bounds, MPI_INT);
  block.values = scatter(matrix.values, entry_bounds, MPI_DOUBLE);
  block.rhs = scatter(problem.rhs.values, row_bounds, MPI_DOUBLE);
  return block;
}

std::vector<double> gather_values(std::span<const double> own) {
  const auto own_count = static_cast<int>(own.size());
  std::vector<int> counts(rank_count());
  MPI_Gather(&own_count, 1, MPI_INT, counts.data(), 1, MPI_INT, root_rank, MPI_COMM_WORLD);
  std::vector<int> bounds(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), bounds.begin() + 1);
  std::vector<double> whole(bounds.back());
  MPI_Gatherv(own.data(), own_count, MPI_DOUBLE, whole.data(), counts.data(), bounds.data(),
              MPI_DOUBLE, root_rank, MPI_COMM_WORLD);
  return whole;
}

}  // namespace yoke::bench
