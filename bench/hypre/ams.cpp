#include "ams.hpp"

#include <algorithm>
#include <numeric>

namespace yoke::bench {
namespace {

/// For each row as the ranks have them, its number in the files.
std::vector<Index> edges_in_order(const SharedProblem& shared, Index edges) {
  const Index rows = shared.own().matrix.rows;
  HostArray numbers{rows, 1, std::vector<double>(rows)};
  std::iota(numbers.values.begin(), numbers.values.end(), static_cast<double>(shared.first_row()));
  numbers = shared.gather(std::move(numbers));
  std::vector<Index> order(edges);
  for (Index edge = 0; edge < numbers.rows; ++edge) {
    order[static_cast<Index>(numbers.values[edge])] = edge;
  }
  MPI_Bcast(order.data(), edges, MPI_INT32_T, 0, MPI_COMM_WORLD);
  return order;
}

Owned<HYPRE_Solver> create_ams(const AmsMesh& mesh, const AmsChoice& choice) {
  constexpr int hmis = 10;
  constexpr int l1_gauss_seidel = 8;
  constexpr double strength = 0.25;
  constexpr int extended_plus_i = 6;
  constexpr int weights_per_row = 4;
  HYPRE_Solver ams = nullptr;
  HYPRE_AMSCreate(&ams);
  HYPRE_AMSSetMaxIter(ams, 1);
  HYPRE_AMSSetTol(ams, 0);
  HYPRE_AMSSetPrintLevel(ams, 0);
  HYPRE_AMSSetCycleType(ams, choice.cycle);
  HYPRE_AMSSetDiscreteGradient(ams, storage_of(mesh.gradient));
  HYPRE_AMSSetCoordinateVectors(ams, storage_of(mesh.coordinates[0]),
                                storage_of(mesh.coordinates[1]), storage_of(mesh.coordinates[2]));
  HYPRE_AMSSetBetaPoissonMatrix(ams, nullptr);
  HYPRE_AMSSetAlphaAMGOptions(ams, hmis, choice.aggressive_levels, l1_gauss_seidel, strength,
                              extended_plus_i, weights_per_row);
  // The coarsest matrices may be singular, so they are relaxed and not factored.
  HYPRE_AMSSetAlphaAMGCoarseRelaxType(ams, l1_gauss_seidel);
  return {ams, HYPRE_AMSDestroy};
}

}  // namespace

// Nodes are numbered as the edges first reach them, and go to the rank of that edge.
AmsMesh spread_mesh(const SharedProblem& shared, const HostMatrix& gradient,
                    const HostArray& coordinates) {
  const std::vector<Index> order = edges_in_order(shared, gradient.rows);
  const auto first_row = static_cast<Index>(shared.first_row());
  HostMatrix own;
  own.rows = shared.own().matrix.rows;
  std::vector<Index> number_of(gradient.columns, -1);
  std::vector<Index> own_nodes;
  Index numbered = 0;
  for (Index row = 0; row < first_row + own.rows; ++row) {
    const bool is_own = row >= first_row;
    for (auto at = gradient.row_starts[order[row]]; at < gradient.row_starts[order[row] + 1];
         ++at) {
      const Index node = gradient.column_of[at];
      if (number_of[node] < 0) {
        number_of[node] = numbered++;
        if (is_own) own_nodes.push_back(node);
      }
      if (!is_own) continue;
      own.column_of.push_back(number_of[node]);
      own.values.push_back(gradient.values[at]);
    }
    if (is_own) own.row_starts.push_back(std::ssize(own.values));
  }

  const auto count = static_cast<Index>(own_nodes.size());
  AmsMesh mesh{make_matrix(own, first_row, {numbered - count, count}), {}};
  for (Index axis = 0; axis < coordinates.columns; ++axis) {
    std::vector<double> along(count);
    std::ranges::transform(own_nodes, along.begin(), [&](Index node) {
      return coordinates.values[GlobalIndex{axis} * coordinates.rows + node];
    });
    mesh.coordinates.push_back(make_vector(along, numbered - count));
  }
  return mesh;
}

AmsRun solve_with_ams(HypreSystem& system, const AmsMesh& mesh, const AmsChoice& choice) {
  const Owned<HYPRE_Solver> ams = create_ams(mesh, choice);
  const Owned<HYPRE_Solver> cg(create_cg(choice.tolerance), HYPRE_ParCSRPCGDestroy);
  HYPRE_ParCSRPCGSetPrecond(cg.get(), HYPRE_AMSSolve, HYPRE_AMSSetup, ams.get());
  system.zero_x();

  const double start = time_when_all_arrive();
  HYPRE_ParCSRPCGSetup(cg.get(), system.matrix(), system.rhs(), system.x());
  const double ready = time_when_all_arrive();
  HYPRE_ParCSRPCGSolve(cg.get(), system.matrix(), system.rhs(), system.x());
  const double done = time_when_all_arrive();

  AmsRun run{0, ready - start, done - ready};
  HYPRE_ParCSRPCGGetNumIterations(cg.get(), &run.iterations);
  HYPRE_ClearAllErrors();  // Not converging leaves a flag that would outlive this run.
  return run;
}

}  // namespace yoke::bench
