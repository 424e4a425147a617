#pragma once

#include "yoke/api/stored_matrix.hpp"

namespace yoke {

/// The transpose of a `StoredMatrix`, in the same kind of memory.
class TransposedMatrix {
 public:
  /// Collective: takes the present values. With `has_setup`, the pattern is as it was, and the
  /// values go into the arrays that the set-up reads.
  void follow(StoredMatrix& matrix, bool conjugates, bool has_setup, Ranks& ranks);
  /// Once no set-up reads the arrays.
  void free();

  /// Whether the matrix is its own transpose but for rounding.
  [[nodiscard]] bool is_the_matrix() const { return is_the_matrix_; }
  /// These two are as those of a `StoredMatrix`.
  [[nodiscard]] const Matrix<double>& resident() const { return resident_; }
  [[nodiscard]] HostSystem& system() { return system_; }

 private:
  HostSystem system_;
  Matrix<double> resident_;
  bool is_the_matrix_ = false;
};

}  // namespace yoke
