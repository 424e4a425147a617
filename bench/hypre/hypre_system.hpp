#pragma once

#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>
#include <HYPRE_parcsr_mv.h>

#include <vector>

#include "shared_problem.hpp"

namespace yoke::bench {

/// A x = b in hypre's own storage. Construction and `zero_x` are collective.
class HypreSystem {
 public:
  explicit HypreSystem(const SharedProblem& shared);
  ~HypreSystem();
  HypreSystem(const HypreSystem&) = delete;
  HypreSystem& operator=(const HypreSystem&) = delete;

  [[nodiscard]] HYPRE_ParCSRMatrix matrix() const;
  [[nodiscard]] HYPRE_ParVector rhs() const;
  [[nodiscard]] HYPRE_ParVector x() const;
  [[nodiscard]] int unknowns_per_node() const { return unknowns_per_node_; }

  void zero_x();
  [[nodiscard]] HostArray own_x() const;

 private:
  std::vector<Index> own_rows_;
  int unknowns_per_node_;
  HYPRE_IJMatrix matrix_ = nullptr;
  HYPRE_IJVector rhs_ = nullptr;
  HYPRE_IJVector x_ = nullptr;
};

}  // namespace yoke::bench
