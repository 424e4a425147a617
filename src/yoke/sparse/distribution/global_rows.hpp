#pragma once

#include "yoke/sparse/matrix.hpp"

// Rows between the parts of a matrix and those of another. They stay on the devices.
namespace yoke {

/// Compressed rows with global columns, which ascend if the local ones did.
template <class T>
struct GlobalRows {
  Buffer<Index> starts;
  Buffer<GlobalIndex> column_of;
  Buffer<T> values;

  [[nodiscard]] Index rows() const { return static_cast<Index>(starts.size()) - 1; }
};

/// Collective: what each receiver of the route gets. Its items are the `sent_rows` of `listed`, or
/// without that all rows.
template <class T>
std::vector<GlobalRows<T>> send_rows(const Matrix<T>& matrix, const Route& route,
                                     const Exchange* listed = nullptr);

/// Makes the rows the last ones of `to`, whose arrays have their final sizes. The start of the
/// first must be there already.
template <class T>
void import_rows(Device& device, const GlobalRows<T>& rows, LocalNumbering columns,
                 int block_values, MatrixPart<T>& to);

}  // namespace yoke
