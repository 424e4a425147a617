#pragma once

#include "yoke/staging/staging.hpp"

namespace yoke {

/// A user's function that sets y = A x, on the rows that this rank's caller has.
struct UserFunction {
  std::function<void(const double* x, double* y)> apply;
  Device* memory = nullptr;  // Of x and y; null for the host.
};

/// `staging` must outlive the result. With `twin_rows`, the system is the function's `RealForm`.
MatrixOperatorPtr<double> make_function_operator(UserFunction function, const Staging& staging,
                                                 LayoutPtr rows, std::optional<int> twin_rows);

}  // namespace yoke
