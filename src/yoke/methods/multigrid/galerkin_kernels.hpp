#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A floating body that has become one coarse node has only rounding left on its diagonal, and the
/// inverse of that would swamp every correction. This empties such a row of the coarse matrix `a`.
template <class T>
struct ClearFloatingNodes {
  MatrixView<T> a;
  MatrixView<T> restriction;
  double noise;  // What rounding may leave of the energy of a null vector of length one.
  T* values;

  YOKE_KERNEL void operator()(Index i) const {
    Index own = -1;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      if (a.column_of[k] == i) {
        own = k;
      } else if (values[k] != 0) {
        return;
      }
    }
    double square = 0;
    for (Index k = restriction.starts[i]; k < restriction.starts[i + 1]; ++k)
      square += double{restriction.values[k]} * restriction.values[k];
    if (own >= 0 && values[own] < noise * square) values[own] = 0;
  }
};

}  // namespace yoke
