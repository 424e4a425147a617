#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke::cuda {

/// With fewer entries, whole warps for groups of rows would leave a GPU idle.
inline constexpr Index least_streamed_entries = 1 << 19;

/// The product of compressed rows, for large matrices. With `dots`, also the result's inner
/// products with `other` and with itself.
void multiply_streamed(Device& gpu, const MatrixView<double>& a, RowRange rows, const double* x,
                       const Finish<double>& finish, const double* other = nullptr,
                       double* dots = nullptr);

}  // namespace yoke::cuda
