#pragma once

#include <memory>
#include <vector>

#include "yoke/core/host_arrays.hpp"

namespace yoke {

enum class Regularity {
  regular,
  /// It is nearly singular, but its smallest singular values do not stand apart as zeros would.
  ill_conditioned,
  singular
};

/// A sparse factorisation on the host, after equilibration: LDL^T where that proves accurate, else
/// LU with pivoting. A singular matrix is shifted slightly, and its null space is filtered out.
class Factorisation {
 public:
  /// Throws MethodError. Unless it `trusts_zeros`, it calls no matrix more than ill-conditioned.
  Factorisation(const HostMatrix& matrix, bool symmetric, bool trusts_zeros);
  ~Factorisation();

  void solve_in_place(std::vector<double>& b) const;
  [[nodiscard]] Regularity regularity() const;

 private:
  class Factors;
  std::unique_ptr<Factors> factors_;
};

/// About how much memory the factors would take.
double factorisation_bytes(const HostMatrix& matrix, bool definite);

}  // namespace yoke
