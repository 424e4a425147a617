// Copies PETSc's matrices, vectors, null spaces and index sets to arrays of this rank's rows.
#pragma once

#include <cstdint>
#include <vector>

#include "calls.hpp"

namespace yoke::petsc {

using IndexSets = std::vector<Owned<IS>>;

struct CompressedRows {
  std::vector<PetscInt> starts{0}, column_of;
  std::vector<double> values;
};

/// One column after another.
struct Modes {
  int count = 0;
  std::vector<double> values;
};

PetscInt own_rows(Mat matrix);

/// False for a matrix that is known only by its products, or has such a block.
bool has_entries(Mat matrix);
/// Collective.
CompressedRows rows_of(Mat matrix, bool is_transposed);

void read(Vec from, double* to);
void write(const double* from, Vec to);
double norm_of(Vec vector);

/// `space` may be null.
Modes modes_of(MatNullSpace space, PetscInt rows);

/// The rows of each block of a nested matrix. Any other has none.
IndexSets blocks_of(Mat matrix);
/// Collective. The number of each row's set. The rows that are in none make one more field.
std::vector<std::int32_t> fields_of(const IndexSets& sets, Mat matrix);

}  // namespace yoke::petsc
