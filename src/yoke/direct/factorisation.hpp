#pragma once

#include <memory>
#include <vector>

#include "yoke/core/host_arrays.hpp"

namespace yoke {

/// A sparse factorisation on the host, after equilibration: LDL^T where that proves accurate, else
/// LU with pivoting, and for a singular matrix LU of a slightly shifted one.
class Factorisation {
 public:
  /// Throws MethodError.
  Factorisation(const HostMatrix& matrix, bool symmetric);
  ~Factorisation();

  void solve_in_place(std::vector<double>& b) const;
  /// Whether a trial solve missed its known answer by far.
  [[nodiscard]] bool looks_singular() const;

 private:
  class Factors;
  std::unique_ptr<Factors> factors_;
};

/// About how much memory the factors would take.
double factorisation_bytes(const HostMatrix& matrix, bool definite);

}  // namespace yoke
