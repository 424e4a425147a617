#pragma once

#include "FieldSolver.H"

namespace Foam::yoke_foam {

/// OpenFOAM makes a new `lduMatrix::solver` for each solve, so Yoke's are kept in the mesh's
/// registry. Each region thus has its own, and they end with it. For a mesh without a registry,
/// such as a level of GAMG, this makes a solver that the caller must keep.
std::shared_ptr<FieldSolver> solver_for(const lduMesh& mesh, const word& name,
                                        const Settings& settings);

}  // namespace Foam::yoke_foam
