#pragma once

#include <optional>

#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Positive factors of rows and of columns.
struct Balance {
  Vector<double> left;
  Vector<double> right;
};

/// Factors with which the diagonal of a scalar matrix about dominates its rows and its columns, as
/// that of diffusion does before units are mixed. Returns none if the matrix is of another kind.
std::optional<Balance> find_balance(const Matrix<double>& a, bool symmetric);

}  // namespace yoke
