#include "hypre_system.hpp"

#include <limits>
#include <numeric>
#include <type_traits>

#include "yoke/core/error.hpp"

namespace yoke::bench {
namespace {

static_assert(std::is_same_v<HYPRE_BigInt, Index>, "hypre must be built with 32-bit indices");

HYPRE_IJVector make_vector(const SharedProblem& shared, const std::vector<Index>& rows) {
  const HostArray& rhs = shared.own().rhs;
  const auto first_row = static_cast<Index>(shared.first_row());
  HYPRE_IJVector vector = nullptr;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first_row, first_row + rhs.rows - 1, &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  HYPRE_IJVectorSetValues(vector, rhs.rows, rows.data(), rhs.values.data());
  HYPRE_IJVectorAssemble(vector);
  return vector;
}

HYPRE_ParVector storage_of(HYPRE_IJVector vector) {
  void* storage = nullptr;
  HYPRE_IJVectorGetObject(vector, &storage);
  return static_cast<HYPRE_ParVector>(storage);
}

}  // namespace

HypreSystem::HypreSystem(const SharedProblem& shared)
    : own_rows_(shared.own().matrix.rows), unknowns_per_node_(shared.unknowns_per_node()) {
  const HostMatrix& own = shared.own().matrix;
  if (own.entries() > std::numeric_limits<Index>::max()) {
    throw ResourceError("a rank has too many entries for 32-bit indices");
  }
  std::vector<Index> lengths(own.rows);
  for (Index row = 0; row < own.rows; ++row) {
    lengths[row] = static_cast<Index>(own.row_starts[row + 1] - own.row_starts[row]);
  }
  const auto first_row = static_cast<Index>(shared.first_row());
  const Index last_row = first_row + own.rows - 1;
  std::iota(own_rows_.begin(), own_rows_.end(), first_row);
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first_row, last_row, first_row, last_row, &matrix_);
  HYPRE_IJMatrixSetObjectType(matrix_, HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix_, lengths.data());
  HYPRE_IJMatrixInitialize(matrix_);
  HYPRE_IJMatrixSetValues(matrix_, own.rows, lengths.data(), own_rows_.data(), own.column_of.data(),
                          own.values.data());
  HYPRE_IJMatrixAssemble(matrix_);
  rhs_ = make_vector(shared, own_rows_);
  x_ = make_vector(shared, own_rows_);
  zero_x();
}

HypreSystem::~HypreSystem() {
  HYPRE_IJVectorDestroy(x_);
  HYPRE_IJVectorDestroy(rhs_);
  HYPRE_IJMatrixDestroy(matrix_);
}

HYPRE_ParCSRMatrix HypreSystem::matrix() const {
  void* storage = nullptr;
  HYPRE_IJMatrixGetObject(matrix_, &storage);
  return static_cast<HYPRE_ParCSRMatrix>(storage);
}

HYPRE_ParVector HypreSystem::rhs() const { return storage_of(rhs_); }
HYPRE_ParVector HypreSystem::x() const { return storage_of(x_); }

void HypreSystem::zero_x() { HYPRE_ParVectorSetConstantValues(x(), 0); }

HostArray HypreSystem::own_x() const {
  HostArray x{static_cast<Index>(own_rows_.size()), 1, std::vector<double>(own_rows_.size()), {}};
  HYPRE_IJVectorGetValues(x_, x.rows, own_rows_.data(), x.values.data());
  return x;
}

}  // namespace yoke::bench
