#pragma once

#include "yoke/api/host_import.hpp"
#include "yoke/solve/problem.hpp"
#include "yoke/sparse/matrix.hpp"

namespace yoke {

/// Yoke's own copy of the caller's matrix, in host memory or on the GPU where the caller has it.
/// What takes `ranks` is collective, and changes nothing on any rank if it throws on one.
class StoredMatrix {
 public:
  [[nodiscard]] bool exists() const { return given_entries_ >= 0; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  /// Empty if it is in host memory.
  [[nodiscard]] const Matrix<double>& resident() const { return resident_; }
  /// Holds the matrix unless that is resident. The hints are for the owner to fill in.
  [[nodiscard]] HostSystem& system() { return system_; }

  /// Returns whether the pattern is the same as before, so that all arrays stay where they are.
  [[nodiscard]] bool assign(const GivenMatrix& given, bool may_be_resident, const RanksPtr& ranks);
  void renew(const GivenValues& values, Ranks& ranks);
  void move_to_host();

 private:
  [[nodiscard]] bool assign_on_host(const GivenMatrix& given, Index columns, Ranks& ranks);
  void renew_resident(const GivenValues& values);

  HostSystem system_;
  Matrix<double> resident_;
  Places places_;
  Index rows_ = 0;
  GlobalIndex given_entries_ = -1;
  bool is_complex_ = false;
};

/// Collective: the sum of all ranks' rows. Throws InputError if that is zero, or too many.
Index total_rows(Index own, Ranks& ranks);

}  // namespace yoke
