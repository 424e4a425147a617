#include "yoke/methods/multigrid/balancing.hpp"

#include "yoke/methods/multigrid/balancing_kernels.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

// After so many, the factors vary smoothly across a few aggregates.
constexpr int power_steps = 40;
// A step's growth is one for finite differences, a little more for finite elements, and near two
// for elasticity.
constexpr double most_growth = 1.25;
// By then the largest factors have spread, and only the matrix's own growth is left.
constexpr int settling_steps = 10;

/// An approximate Perron vector of |D⁻¹ A|. Empty if the entries off the diagonal outweigh it under
/// every scaling.
Vector<double> column_factors(const Matrix<double>& a) {
  Vector<double> x(a.rows());
  Vector<double> next(a.rows());
  fill(x, 1);
  for (int step = 0; step < power_steps; ++step) {
    a.columns()->update(x);
    const double growth = total_over_rows(
        *a.rows(),
        [&](int p) {
          return AbsolutePowerStep{a[p], x[p], next[p]};
        },
        a.lanes())[0];
    if (step >= settling_steps && !(growth <= most_growth * a.rows()->total())) return {};
    std::swap(x, next);
  }
  combine(x, {1 / largest_size(x) * x});
  return x;
}

}  // namespace

std::optional<Balance> find_balance(const Matrix<double>& a, bool symmetric) {
  Balance balance{{}, column_factors(a)};
  if (balance.right.empty()) return std::nullopt;
  if (symmetric) {
    combine(scratch(balance.left, a.rows()), {balance.right});
  } else {
    balance.left = column_factors(transpose(a));
  }
  if (balance.left.empty()) return std::nullopt;
  return balance;
}

}  // namespace yoke
