#pragma once

#include "yoke/staging/staging.hpp"

namespace yoke {

/// A user's function that sets y = A x, on the rows that this rank's caller has.
struct UserFunction {
  std::function<void(const double* x, double* y)> apply;
  Device* memory = nullptr;  // Of x and y; null for the host.
  /// If the system is the function's `RealForm`, that form's `node_rows`.
  std::optional<int> complex_node_rows = {};
};

/// `staging` must outlive the result.
MatrixOperatorPtr<double> make_function_operator(UserFunction function, const Staging& staging,
                                                 LayoutPtr rows);

}  // namespace yoke
