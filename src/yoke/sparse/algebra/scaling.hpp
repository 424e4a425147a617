#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// left * matrix * right in the precision Out. `left` and `right` hold one square block for each
/// row and each column, or are empty for the identity.
template <class Out, class In>
Matrix<Out> scale(const Vector<double>& left, const Matrix<In>& matrix,
                  const Vector<double>& right);

Vector<double> identity_blocks(const Layout& nodes, int size);

}  // namespace yoke
