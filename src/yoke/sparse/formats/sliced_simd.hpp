#pragma once

#include "yoke/sparse/formats/sliced_kernels.hpp"

namespace yoke {

/// Runs a sliced product with one slot a row in AVX2, a slice at a time.
/// Returns false, having done nothing, on a processor without it.
template <class Product>
bool launch_simd(Device& cpu, Index rows, const Product& product);

}  // namespace yoke
