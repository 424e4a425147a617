#pragma once

#include "yoke/methods/matrix_info.hpp"
#include "yoke/methods/split/field.hpp"

namespace yoke {

/// Collective: drops the couplings between the components of a velocity or a displacement from
/// `block`, whose rows are those of `field` in the matrix that `whole` describes. Returns false,
/// and changes nothing, if it finds no components that are coupled.
///
/// Without whole nodes, as on a staggered grid, aggregates would mix the components. What remains
/// is spectrally equivalent, by Korn's inequality: Blaheta, "Displacement decomposition -
/// incomplete factorization preconditioning techniques for linear elasticity problems".
bool decouple_components(Matrix<double>& block, const FieldRows& field, const MatrixInfo& whole,
                         bool has_ties);

}  // namespace yoke
