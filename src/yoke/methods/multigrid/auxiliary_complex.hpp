#pragma once

#include <functional>

#include "yoke/methods/multigrid/auxiliary_space.hpp"

namespace yoke {

/// Builds a solver for a real matrix of edge elements, which may leave its gradients alone.
using MakeEdgeCycle = std::function<SolverPtr<double>(const System<double>&)>;

/// For the real form of K + iB, as for eddy currents, also conjugated or times a power of i.
/// Between two corrections of the gradients, it applies the block preconditioner PRESB, which takes
/// two cycles on K + B. See Axelsson, Neytcheva and Ahmad, "A comparison of iterative methods to
/// solve complex valued linear algebraic systems".
SolverPtr<double> make_complex_edge_solver(const System<double>& system, const EdgeMesh& mesh,
                                           const AmgOptions& options,
                                           const MakeEdgeCycle& make_cycle,
                                           GradientEnergies& found);

}  // namespace yoke
