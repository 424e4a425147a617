#include "hypre_system.hpp"

#include <numeric>
#include <type_traits>

namespace yoke::bench {
namespace {

static_assert(std::is_same_v<HYPRE_BigInt, Index>, "hypre must be built with 32-bit indices");

HYPRE_IJVector make_vector(const RowBlock& block, const std::vector<Index>& rows) {
  HYPRE_IJVector vector = nullptr;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, block.first_row, block.first_row + block.rows() - 1,
                       &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  HYPRE_IJVectorSetValues(vector, block.rows(), rows.data(), block.rhs.data());
  HYPRE_IJVectorAssemble(vector);
  return vector;
}

HYPRE_ParVector storage_of(HYPRE_IJVector vector) {
  void* storage = nullptr;
  HYPRE_IJVectorGetObject(vector, &storage);
  return static_cast<HYPRE_ParVector>(storage);
}

}  // namespace

HypreSystem::HypreSystem(RowBlock block)
    : own_rows_(block.rows()), unknowns_per_node_(block.unknowns_per_node) {
  std::iota(own_rows_.begin(), own_rows_.end(), block.first_row);
  const Index last_row = block.first_row + block.rows() - 1;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, block.first_row, last_row, block.first_row, last_row,
                       &matrix_);
  HYPRE_IJMatrixSetObjectType(matrix_, HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(matrix_, block.row_lengths.data());
  HYPRE_IJMatrixInitialize(matrix_);
  HYPRE_IJMatrixSetValues(matrix_, block.rows(), block.row_lengths.data(), own_rows_.data(),
                          block.column_of.data(), block.values.data());
  HYPRE_IJMatrixAssemble(matrix_);
  rhs_ = make_vector(block, own_rows_);
  x_ = make_vector(block, own_rows_);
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

std::vector<double> HypreSystem::own_x() const {
  std::vector<double> values(own_rows_.size());
  HYPRE_IJVectorGetValues(x_, static_cast<Index>(values.size()), own_rows_.data(), values.data());
  return values;
}

}  // namespace yoke::bench
