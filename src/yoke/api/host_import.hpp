#pragma once

#include <vector>

#include "yoke/api/given.hpp"
#include "yoke/core/host_arrays.hpp"
#include "yoke/parts/ranks.hpp"

// Checks and copies arrays in host memory. A fault is an InputError that says where it is.
namespace yoke {

/// For each given entry, the stored one that it goes to. Empty if they are the same.
using Places = std::vector<GlobalIndex>;

/// Returns the matrix with all its values zero, and fills `places`.
HostMatrix import_pattern(const GivenMatrix& given, GlobalIndex columns, Places& places);

/// Whether the caller's indices are, one for one, those of `matrix`.
bool has_pattern_of(const HostMatrix& matrix, const GivenMatrix& given);

/// Finite values in the order of a matrix's entries. The caller's must outlive them.
class OrderedValues {
 public:
  OrderedValues(const GivenValues& given, const HostMatrix& pattern, const Places& places,
                const Ranks& ranks);

  /// The matrix's arrays stay where they are.
  void write_to(HostMatrix& matrix) const;

 private:
  [[nodiscard]] const double* data() const { return sums_.empty() ? given_.data : sums_.data(); }

  GivenValues given_;
  std::vector<double> sums_;
};

}  // namespace yoke
