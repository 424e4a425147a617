#pragma once

#include "yoke/methods/multigrid/auxiliary_space.hpp"

namespace yoke {

/// The nodal space of those gradients that a matrix of edge elements does not annul, as in a
/// conductor. It is in double precision, since their energy may be 1e-12 of that of a curl.
class GradientSpace {
 public:
  /// For the matrix `real`, or `real` + i `imaginary` if that is not empty. `diagonal` is that of
  /// their sum, with a zero for each Dirichlet edge.
  GradientSpace(const Matrix<double>& gradient, const Vector<double>& diagonal,
                const Matrix<double>& real, const Matrix<double>& imaginary, AmgOptions options);

  [[nodiscard]] const GradientEnergies& energies() const { return energies_; }
  /// Whether all gradients are in the null space. Nothing else may then be called.
  [[nodiscard]] bool empty() const { return solver_ == nullptr; }
  /// Adds to x the gradient that best corrects it, given its residual r.
  void correct(const Vector<double>& r, Vector<double>& x);
  /// The same for x + iy with the residual f + ig.
  void correct(const Vector<double>& f, const Vector<double>& g, Vector<double>& x,
               Vector<double>& y);

 private:
  void add_solution(const Vector<double>& b, Vector<double>& x);

  GradientEnergies energies_;
  MatrixOperatorPtr<double> prolongation_;
  MatrixOperatorPtr<double> restriction_;
  SolverPtr<double> solver_;
  // At each node, the complex factor that turns a row of the Galerkin product into a real one.
  Vector<double> cosine_, sine_;
  Vector<double> b_, other_b_, x_;
};

/// The diagonal of a matrix of edge elements, with a zero for each Dirichlet edge.
Vector<double> free_diagonal(const Matrix<double>& a);

}  // namespace yoke
