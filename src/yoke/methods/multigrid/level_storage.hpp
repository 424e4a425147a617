#pragma once

#include "yoke/methods/multigrid/amg.hpp"

namespace yoke {

/// Chooses the format and the precision in which the cycle reads one level's matrix and transfers.
/// They have been equilibrated, so their values fit half precision.
template <class T>
class LevelStorage {
 public:
  /// `is_scalar` says that the level has one unknown a node and one mode.
  LevelStorage(const AmgOptions& options, bool is_scalar);

  /// For a scalar matrix. If `mode` is given, rounding does not change the product with it.
  [[nodiscard]] MatrixOperatorPtr<T> store(const Matrix<T>& matrix,
                                           const Vector<T>* mode = nullptr) const;
  /// The same for a refined mesh, whose rows may repeat as stencils.
  [[nodiscard]] MatrixOperatorPtr<T> store_stencils(const Matrix<T>& matrix,
                                                    const Vector<T>* mode) const;

 private:
  Format format_;
  bool in_half_;
  bool has_blocks_;
};

}  // namespace yoke
