#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

template <class T>
Matrix<T> transpose(const Matrix<T>& matrix);

}  // namespace yoke
