#pragma once

#include <string>
#include <vector>

#include "yoke/sparse/matrix.hpp"
#include "yoke/staging/shape.hpp"

// Which unknown is at which of the user's coordinates. Unknowns that share a row of the matrix are
// near each other, so a sample of rows tells a right reading of the coordinates from a wrong one.
namespace yoke {

/// Groups of unknowns, by their global numbers, that each share a row of this rank.
using Couplings = std::vector<std::vector<GlobalIndex>>;

Couplings sample_couplings(const HostMatrix& matrix);
/// For a matrix in one piece.
Couplings sample_couplings(const Matrix<double>& matrix);

/// Collective. Leaves a position for each node only if the nodes are whole and interleaved, and
/// else one for each unknown. Coordinates that fit the matrix in no way are dropped, with a
/// warning. `rows` has one part on each rank.
void resolve_positions(Hints& hints, const Shape& shape, const Couplings& couplings,
                       const Layout& rows, std::vector<std::string>& warnings);

}  // namespace yoke
