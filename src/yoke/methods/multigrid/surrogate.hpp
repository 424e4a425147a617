#pragma once

#include "yoke/sparse/matrix.hpp"

// Preconditioning matrices: multigrid needs a sparse, positive definite matrix. For another scalar
// one it is built on one of these surrogates, while the Krylov method iterates on the system
// itself.
namespace yoke {

/// For a saddle point [A Bᵀ; B -C] in any order of rows, where the diagonal of A has the sign
/// `sign`: the block diagonal matrix of A and the approximate Schur complement
/// C + diag(B diag(A)⁻¹ Bᵀ). See Silvester and Wathen, "Fast iterative solution of stabilised
/// Stokes systems. Part II: using general block preconditioners".
Matrix<double> saddle_surrogate(const Matrix<double>& a, double sign);

/// For a Helmholtz matrix K - M, or its negative: about the shifted Laplacian K + M. See Laird and
/// Giles, "Preconditioned iterative solution of the 2D Helmholtz equation".
Matrix<double> wave_surrogate(const Matrix<double>& a);

/// For the equivalent real form of a complex symmetric R + iS: that of ±R ± S, with the signs that
/// make both diagonals positive, and then shifted as a Helmholtz matrix is.
Matrix<double> complex_surrogate(const Matrix<double>& a);

/// For a matrix with a few dense rows, which would fill every level: the matrix without the entries
/// off the diagonal in those rows and in their columns. It differs by a matrix of low rank.
Matrix<double> without_dense_rows(const Matrix<double>& a, Index longest_sparse_row);

/// A definite Laplacian on the graph of the entries that oppose the diagonal, whose own diagonal is
/// raised by the share `shift`. It is the same however the unknowns are scaled.
Matrix<double> graph_laplacian(const Matrix<double>& a, double shift);

/// 1 for real parts and -1 for imaginary ones. As factors of rows, they make that form symmetric.
Vector<double> conjugating_signs(const LayoutPtr& rows);

}  // namespace yoke
