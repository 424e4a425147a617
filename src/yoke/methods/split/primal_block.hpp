#pragma once

#include "yoke/methods/split/field.hpp"
#include "yoke/methods/split/roles.hpp"

namespace yoke {

/// The block A of a saddle point, as its solver gets it.
struct PrimalBlock {
  FieldRows field;
  Matrix<double> matrix;
  int node_size = 1;
  // The symmetric and the skew-symmetric part of A, if it has convection.
  Matrix<double> viscous = {};
  Matrix<double> convection = {};
};

struct PrimalOptions {
  const Vector<double>&
      signs;  // Of each row of the whole matrix, which make the diagonal positive.
  /// Γ in the rows of the constraints, for A + Bᵀ Γ B. Empty for A itself.
  const Vector<double>& augmentation;
  bool has_convection = false;
  /// Whether to change the block into a similar one that suits multigrid: upwinded, and with its
  /// components decoupled.
  bool is_for_multigrid = false;
};

/// Collective. Fixed rows stay out of the field, unless its nodes are whole only with them, as on a
/// plane of symmetry.
PrimalBlock make_primal_block(const Matrix<double>& whole, const MatrixInfo& info,
                              const RowRoles& roles, const PrimalOptions& options);

}  // namespace yoke
