#pragma once

#include <vector>

#include "hypre_objects.hpp"
#include "hypre_system.hpp"

namespace yoke::bench {

/// The discrete gradient and the nodes' places in hypre's storage, spread as the edges are.
struct AmsMesh {
  Owned<HYPRE_IJMatrix> gradient;
  std::vector<Owned<HYPRE_IJVector>> coordinates;
};

/// Collective. Every rank has all of `gradient` and `coordinates`.
AmsMesh spread_mesh(const SharedProblem& shared, const HostMatrix& gradient,
                    const HostArray& coordinates);

struct AmsChoice {
  double tolerance;
  int cycle;  // With hypre's own numbers.
  int aggressive_levels;
};

struct AmsRun {
  int iterations = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
};

/// CG from x = 0 for a matrix with no mass term, with a set-up from scratch. Collective; the times
/// are the slowest rank's.
AmsRun solve_with_ams(HypreSystem& system, const AmsMesh& mesh, const AmsChoice& choice);

}  // namespace yoke::bench
