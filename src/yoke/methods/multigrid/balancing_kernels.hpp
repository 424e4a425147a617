#pragma once

#include "yoke/sparse/product_kernels.hpp"

namespace yoke {

/// A step of the power method with |D⁻¹ A| / 2, where D is the diagonal of A.
/// Returns the sum of the factors by which the rows grew.
struct AbsolutePowerStep {
  MatrixView<double> a;
  const double* x;
  double* next;

  YOKE_KERNEL Totals<1> operator()(Index i, Lanes lanes) const {
    double diagonal = 0;
    double sum = 0;
    for_each_entry(a, i, lanes, [&](Index j, double value) {
      diagonal += j == i ? value : 0;
      sum += std::fabs(value) * x[j];
    });
    const double mean = lanes.sum(sum) / (2 * std::fabs(lanes.sum(diagonal)));
    if (!lanes.first()) return {};
    next[i] = mean;
    return {{mean / x[i]}};
  }
};

}  // namespace yoke
