#pragma once

#include "yoke/methods/split/primal_block.hpp"
#include "yoke/methods/split/subsystem.hpp"

// Approximate inverses of the Schur complement S = -C - B A⁻¹ Bᵀ. Like the primal block, each is of
// the matrix with its rows times `Splitting::signs`, and so is positive.
namespace yoke {

/// A saddle-point matrix and its two fields.
struct Splitting {
  const BuildRequest<double>& request;
  const RowRoles& roles;
  const FieldRows& primal;
  const FieldRows& constraints;
  const Vector<double>& signs;  // Of the pivots.

  [[nodiscard]] const Matrix<double>& whole() const { return request.system.matrix; }
};

using SchurInverse = std::unique_ptr<Operator<double>>;

/// The diagonal of C + B diag(A)⁻¹ Bᵀ. For a flow it stands for the pressure's mass matrix over the
/// viscosity: Silvester and Wathen, "Fast iterative solution of stabilised Stokes systems. Part
/// II".
SchurInverse diagonal_complement(const Splitting& splitting);

/// The solver `schur` on C + B diag(A)⁻¹ Bᵀ, which resembles S if A is a mass matrix.
SchurInverse assembled_complement(const Splitting& splitting);

/// For a flow, whose primal block is the sum of viscous terms, a drag or a time step's mass term,
/// and a skew-symmetric convection N, which may be empty. The inverse is a sum of three terms too:
///   diagonal_complement + L⁻¹ + L⁻¹ B W N W Bᵀ L⁻¹, where L = C + B W Bᵀ.
/// The diagonal W is the flow's response to a smooth force, without convection. The first two terms
/// are those of Cahouet and Chabard, "Some fast 3D finite element solvers for the generalized
/// Stokes problem", and the third is the least-squares commutator of Elman and others, "Block
/// preconditioners based on approximate commutators".
SchurInverse commutator_complement(const Splitting& splitting, const PrimalBlock& block,
                                   Solver<double>& primal,
                                   const MatrixOperatorPtr<double>& gradient);

}  // namespace yoke
