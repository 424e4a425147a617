#pragma once

#include "yoke/api/given.hpp"
#include "yoke/sparse/matrix.hpp"

// Checks and copies arrays in a GPU's memory, on that GPU. Faults are only found, and the host's
// import explains them.
namespace yoke {

/// Empty unless it is real CSR or BSR with ascending columns and finite values, and fits one part.
Matrix<double> import_on_device(const GivenMatrix& given, const RanksPtr& ranks);

/// Whether the caller's indices are, one for one, those of `matrix`, and on its GPU.
bool has_pattern_of(const Matrix<double>& matrix, const GivenMatrix& given);

/// Copies in values that are on the matrix's GPU. Returns false, having changed nothing, if any is
/// not finite.
[[nodiscard]] bool take_values(Matrix<double>& matrix, const GivenValues& values);

/// Brings the caller's arrays to the host, unless they are there, and keeps the copies.
class HostCopies {
 public:
  GivenValues of(GivenValues values);
  GivenMatrix of(GivenMatrix matrix);
  GivenIndices of(GivenIndices indices, GlobalIndex count, Device& memory);

 private:
  std::vector<double> values_;
  std::vector<std::vector<std::byte>> indices_;
};

}  // namespace yoke
