#pragma once

#include <optional>

#include "yoke/methods/multigrid/amg.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {

/// A matrix of the set-up without its blocks, in the precision of the cycle.
template <class T, class S>
Matrix<T> scalars_in(const Matrix<S>& matrix) {
  if constexpr (std::is_same_v<T, S>) {
    return to_scalars(matrix);
  } else {
    return to_scalars(scale<T>({}, matrix, {}));
  }
}

/// Chooses the format and the precision in which the cycle reads one level's matrix and transfers.
/// They have been equilibrated, so their values fit half precision.
template <class T>
class LevelStorage {
 public:
  /// Leaves matrices in compressed rows, for the few products of a set-up.
  LevelStorage() = default;
  /// `is_scalar` says that the level has one unknown a node and one mode.
  LevelStorage(const AmgOptions& options, bool is_scalar);

  /// For a scalar matrix. If `mode` is given, rounding does not change the product with it.
  [[nodiscard]] MatrixOperatorPtr<T> store(const Matrix<T>& matrix,
                                           const Vector<T>* mode = nullptr) const;
  /// The same for a refined mesh, whose rows may repeat as stencils.
  [[nodiscard]] MatrixOperatorPtr<T> store_stencils(const Matrix<T>& matrix,
                                                    const Vector<T>* mode) const;

 private:
  std::optional<Format> format_;
  bool in_half_ = false;
  bool has_blocks_ = false;
};

}  // namespace yoke
