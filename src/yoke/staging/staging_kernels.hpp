#pragma once

#include "yoke/sparse/ordering/row_order.hpp"
#include "yoke/sparse/product_kernels.hpp"
#include "yoke/staging/caller_array.hpp"

namespace yoke {

struct ReadColumn {
  CallerArray array;
  Index column;
  double* x;
  RowOrder order;
  YOKE_KERNEL void operator()(Index i) const {
    x[i] = array.values[array.place(order.given(i), column)];
  }
};

struct WriteColumn {
  CallerArray array;
  Index column;
  const double* x;
  RowOrder order;
  YOKE_KERNEL void operator()(Index i) const {
    array.values[array.place(order.given(i), column)] = x[i];
  }
};

/// Applies an SpMV's scaling and addition to a product that the user's function has computed.
struct FinishProduct {
  const double* product;
  Finish<double> finish;

  YOKE_KERNEL void operator()(Index i) const {
    const auto line = finish.line(i);
    finish.out[i] = line.slope * product[i] + line.offset;
  }
};

}  // namespace yoke
