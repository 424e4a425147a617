#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "support/matrices.hpp"

// Plain host versions of what the library computes, and checks built on them.
namespace yoke {

Row row_of(const HostMatrix& a, Index i);
std::vector<double> diagonal_of(const HostMatrix& a);
std::vector<double> product(const HostMatrix& a, const std::vector<double>& x);
HostMatrix product(const HostMatrix& a, const HostMatrix& b);
HostMatrix transposed(const HostMatrix& a);

/// x + factor * y
std::vector<double> plus(std::vector<double> x, double factor, const std::vector<double>& y);
double inner_product(const std::vector<double>& x, const std::vector<double>& y);
double length_of(const std::vector<double>& x);
/// The length of the difference, as a share of that of `wanted`.
double relative_error(const std::vector<double>& found, const std::vector<double>& wanted);
double relative_residual(const Problem& problem, const std::vector<double>& x);

/// The same pattern and the same values, exactly.
testing::AssertionResult same_matrix(const HostMatrix& found, const HostMatrix& wanted);

/// The report says converged, and a recomputed residual meets `rtol` and agrees with the report's.
testing::AssertionResult is_solved(const Problem& problem, const Solution& solution,
                                   double rtol = 1e-8);

}  // namespace yoke
