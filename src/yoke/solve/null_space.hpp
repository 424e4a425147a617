#pragma once

#include <vector>

#include "yoke/methods/solver.hpp"
#include "yoke/sparse/profile/matrix_profile.hpp"

namespace yoke {

/// Orthogonal vectors that a matrix or its transpose annuls: one for each floating body, all stored
/// as one, and any others.
class NullSpace {
 public:
  NullSpace() = default;
  /// `matrix` must outlive it.
  explicit NullSpace(const MatrixProfile& matrix);

  /// It must be empty, and `bodies` must outlive it. Each body's vector is its rows of `shape`, or
  /// constant.
  void set_bodies(const FloatingBodies& bodies, const LayoutPtr& rows, Vector<double> shape = {});
  /// Ignores a vector that depends on those before it.
  void add(const Vector<double>& vector);

  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] GlobalIndex size() const { return body_count() + std::ssize(basis_); }
  /// The unit vectors that are stored one by one.
  [[nodiscard]] const std::vector<Vector<double>>& basis() const { return basis_; }
  [[nodiscard]] std::vector<Vector<double>> take_basis() && { return std::move(basis_); }
  /// The number of the others.
  [[nodiscard]] Index body_count() const { return bodies_ != nullptr ? bodies_->count : 0; }

  /// Takes the null space's part out of x.
  void remove_from(Vector<double>& x) const;
  /// Makes r orthogonal to the null space too. But where the matrix's rows differ widely, it
  /// changes each in proportion to its size, so that the rounding of large rows does not spoil
  /// small ones.
  void remove_from_residual(Vector<double>& r) const;

 private:
  /// A part's floating rows, sorted by body and cut into chunks.
  struct Chunks {
    Buffer<Index> rows;
    Buffer<Index> starts;
    Buffer<Index> first_of_body;
    Buffer<double> sums;
  };
  void remove_bodies(Vector<double>& x, const Vector<double>& row_scales, double unit) const;

  const MatrixProfile* uneven_ = nullptr;  // The matrix, if its rows differ widely.
  const FloatingBodies* bodies_ = nullptr;
  Vector<double> shape_;
  std::vector<Chunks> chunks_;
  Scalar body_sums_;
  std::vector<Vector<double>> basis_;
  /// Of `remove_from_residual`. Each has an inner product of one with its vector of the basis, and
  /// of zero with those before that.
  std::vector<Vector<double>> directions_;
  Dots dots_;
};

/// One on the rows that float, and zero on the others.
Vector<double> indicator_of(const FloatingBodies& bodies, const LayoutPtr& rows);

/// Keeps a preconditioner, which would magnify it, away from the null space, as that is at each
/// application. For a symmetric matrix its input is cleaned too.
SolverPtr<double> keep_out_of(const NullSpace& null_space, bool symmetric,
                              SolverPtr<double> preconditioner);

}  // namespace yoke
