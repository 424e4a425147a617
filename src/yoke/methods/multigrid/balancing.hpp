#pragma once

#include <optional>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// A diagonal scaling `left * A * right`, by positive factors of the rows and of the columns.
struct Balance {
  Vector<double> left;
  Vector<double> right;
};

/// A scaling that makes a scalar matrix about diagonally dominant by rows and by columns, as that
/// of diffusion is before units are mixed. Constants are then its near-null space again. Returns
/// none if there is no such scaling, that is, if the matrix is far from an H-matrix.
std::optional<Balance> find_balance(const Matrix<double>& a, bool symmetric);

}  // namespace yoke
