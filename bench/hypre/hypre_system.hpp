#pragma once

#include "hypre_objects.hpp"
#include "shared_problem.hpp"

namespace yoke::bench {

/// A x = b in hypre's own storage. Construction and `zero_x` are collective.
class HypreSystem {
 public:
  explicit HypreSystem(const SharedProblem& shared);

  [[nodiscard]] HYPRE_ParCSRMatrix matrix() const { return storage_of(matrix_); }
  [[nodiscard]] HYPRE_ParVector rhs() const { return storage_of(rhs_); }
  [[nodiscard]] HYPRE_ParVector x() const { return storage_of(x_); }
  [[nodiscard]] int unknowns_per_node() const { return unknowns_per_node_; }

  void zero_x();
  [[nodiscard]] HostArray own_x() const;

 private:
  OwnRange own_rows_;
  int unknowns_per_node_;
  Owned<HYPRE_IJMatrix> matrix_;
  Owned<HYPRE_IJVector> rhs_;
  Owned<HYPRE_IJVector> x_;
};

}  // namespace yoke::bench
