#pragma once

#include "yoke/staging/staging.hpp"

namespace yoke {

/// A user's function that sets y = A x, on the rows that this rank's caller has.
struct UserFunction {
  std::function<void(const double* x, double* y)> apply;
  Device* memory = nullptr;  // Of x and y; null for the host.
  bool is_complex = false;
};

/// `staging` must outlive the result. If the system is a `RealForm`, `node_rows` is that form's.
MatrixOperatorPtr<double> make_function_operator(UserFunction function, const Staging& staging,
                                                 LayoutPtr rows, std::optional<int> node_rows);

}  // namespace yoke
