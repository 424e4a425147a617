#pragma once

#include <vector>

#include "yoke/krylov/solver.hpp"

namespace yoke {

/// An orthonormal basis of vectors that the matrix annuls.
class NullSpace {
 public:
  /// Ignores a vector that depends on those before it.
  void add(const Vector<double>& vector);
  [[nodiscard]] bool empty() const { return basis_.empty(); }
  [[nodiscard]] std::size_t size() const { return basis_.size(); }
  /// Takes the null space's part out of x.
  void remove_from(Vector<double>& x) const { remove_from(x, size()); }
  /// Only that of the vectors that were added first.
  void remove_from(Vector<double>& x, std::size_t count) const;

 private:
  std::vector<Vector<double>> basis_;
  Dots dots_;
};

/// Keeps a preconditioner, which would magnify it, away from the null space. For a symmetric matrix
/// its input is cleaned too.
SolverPtr<double> keep_out_of(const NullSpace& null_space, const System<double>& system,
                              SolverPtr<double> preconditioner);

}  // namespace yoke
