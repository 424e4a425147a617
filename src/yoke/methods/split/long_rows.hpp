#pragma once

#include "yoke/methods/split/field.hpp"
#include "yoke/sparse/operator.hpp"

namespace yoke {

/// The product of a matrix in which the few rows of `long_rows` may be very long. The usual kernels
/// give a row to a warp at most, which the whole device would wait for; here all its threads share
/// each of those rows. It reads the matrix's present values, and takes no batches.
MatrixOperatorPtr<double> make_long_rows_product(const Matrix<double>& matrix,
                                                 const FieldRows& long_rows);

}  // namespace yoke
