#pragma once

#include "yoke/sparse/matrix.hpp"

// Positive definite matrices on which multigrid can be built for scalar matrices that are not.
namespace yoke {

/// For [A Bᵀ; B -C] in any order of rows, where the diagonal of A has the sign `sign`: A beside
/// C + diag(B diag(A)⁻¹ Bᵀ). See Silvester and Wathen, "Fast iterative solution of stabilised
/// Stokes systems. Part II: using general block preconditioners".
Matrix<double> saddle_surrogate(const Matrix<double>& a, double sign);

/// For K - M, or its negative: about K + M. See Laird and Giles, "Preconditioned
/// iterative solution of the 2D Helmholtz equation".
Matrix<double> wave_surrogate(const Matrix<double>& a);

/// For the real form of a symmetric R + iS: that of |R| + |S|, where each has the sign that makes
/// its diagonal positive, treated as a wave.
Matrix<double> complex_surrogate(const Matrix<double>& a);

/// 1 for real parts and -1 for imaginary ones, which as factors of rows make that form symmetric.
Vector<double> conjugating_signs(const LayoutPtr& rows);

}  // namespace yoke
