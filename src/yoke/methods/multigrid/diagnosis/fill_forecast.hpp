#pragma once

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Collective: about how many entries the product a b has, from a sample of its rows.
template <class T>
double forecast_entries(const Matrix<T>& a, const Matrix<T>& b);

}  // namespace yoke
