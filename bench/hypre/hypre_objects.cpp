#include "hypre_objects.hpp"

#include <exception>
#include <limits>
#include <numeric>
#include <vector>

#include "exit_code.hpp"
#include "yoke/core/error.hpp"
#include "yoke/parts/mpi_ranks.hpp"

namespace yoke::bench {

static_assert(std::is_same_v<HYPRE_BigInt, Index>, "hypre must be built with 32-bit indices");

Owned<HYPRE_IJMatrix> make_matrix(const HostMatrix& own, Index first_row, OwnRange columns) {
  if (own.entries() > std::numeric_limits<Index>::max()) {
    throw ResourceError("a rank has too many entries for 32-bit indices");
  }
  std::vector<Index> lengths(own.rows);
  for (Index row = 0; row < own.rows; ++row) {
    lengths[row] = static_cast<Index>(own.row_starts[row + 1] - own.row_starts[row]);
  }
  std::vector<Index> rows(own.rows);
  std::iota(rows.begin(), rows.end(), first_row);
  HYPRE_IJMatrix matrix = nullptr;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first_row, first_row + own.rows - 1, columns.first,
                       columns.first + columns.count - 1, &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix, lengths.data());
  HYPRE_IJMatrixInitialize(matrix);
  HYPRE_IJMatrixSetValues(matrix, own.rows, lengths.data(), rows.data(), own.column_of.data(),
                          own.values.data());
  HYPRE_IJMatrixAssemble(matrix);
  return {matrix, HYPRE_IJMatrixDestroy};
}

Owned<HYPRE_IJVector> make_vector(std::span<const double> own, Index first_row) {
  const auto count = static_cast<Index>(own.size());
  HYPRE_IJVector vector = nullptr;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first_row, first_row + count - 1, &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  HYPRE_IJVectorSetValues(vector, count, nullptr, own.data());
  HYPRE_IJVectorAssemble(vector);
  return {vector, HYPRE_IJVectorDestroy};
}

HYPRE_ParCSRMatrix storage_of(const Owned<HYPRE_IJMatrix>& matrix) {
  void* storage = nullptr;
  HYPRE_IJMatrixGetObject(matrix.get(), &storage);
  return static_cast<HYPRE_ParCSRMatrix>(storage);
}

HYPRE_ParVector storage_of(const Owned<HYPRE_IJVector>& vector) {
  void* storage = nullptr;
  HYPRE_IJVectorGetObject(vector.get(), &storage);
  return static_cast<HYPRE_ParVector>(storage);
}

HYPRE_Solver create_cg(double tolerance) {
  HYPRE_Solver solver = nullptr;
  HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &solver);
  HYPRE_ParCSRPCGSetTol(solver, tolerance);
  HYPRE_ParCSRPCGSetMaxIter(solver, hypre_max_iterations);
  HYPRE_ParCSRPCGSetTwoNorm(solver, 1);
  HYPRE_PCGSetRecomputeResidual(solver, 1);
  return solver;
}

double time_when_all_arrive() {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

int with_hypre(int argc, char** argv, int (*program)(int, char**, const RanksPtr&)) {
  MPI_Init(&argc, &argv);
  HYPRE_Init();
  RanksPtr ranks = make_mpi_ranks(MPI_COMM_WORLD);
  int code = 0;
  try {
    code = program(argc, argv, ranks);
  } catch (const std::exception& error) {
    // The other ranks may be waiting for this one.
    MPI_Abort(MPI_COMM_WORLD, report_error(error));
  }
  ranks.reset();
  HYPRE_Finalize();
  MPI_Finalize();
  return code;
}

}  // namespace yoke::bench
