#include "yoke/methods/relax/spectrum.hpp"

#include <algorithm>

namespace yoke {

// Bisects for the least shift that makes the tridiagonal matrix negative definite.
double largest_of_tridiagonal(const std::vector<LanczosRow>& rows) {
  double low = 0;
  double high = 0;
  for (const LanczosRow& row : rows) high += std::fabs(row.diagonal) + 2 * row.before;
  for (int halving = 0; halving < 30; ++halving) {
    const double shift = (low + high) / 2;
    double pivot = 1;
    const bool above = std::all_of(rows.begin(), rows.end(), [&](const LanczosRow& row) {
      pivot = shift - row.diagonal - row.before * row.before / pivot;
      return pivot > 0;
    });
    (above ? high : low) = shift;
  }
  return high;
}

template <class T>
double largest_eigenvalue(MatrixOperator<T>& a, int steps) {
  Vector<T> v(a.rows());
  Vector<T> w(a.rows());
  const Dots dots(a.rows());
  fill_with_noise(v);
  combine(v, {1 / norm(v) * v});
  fill(w, 0);
  std::vector<LanczosRow> rows;
  for (double beta = 0; static_cast<int>(rows.size()) < steps;) {
    a.multiply(v, w, {.rhs = {-beta, &w}, .dots = dots, .other = &v});
    rows.push_back({dots.cross.to_host(), beta});
    combine(w, {w, -rows.back().diagonal * v}, dots);
    beta = std::sqrt(dots.square.to_host());
    if (!(beta > 1e-5 * std::fabs(rows.back().diagonal))) break;
    combine(w, {1 / beta * w});
    std::swap(v, w);
  }
  return largest_of_tridiagonal(rows);
}

template double largest_eigenvalue(MatrixOperator<float>&, int);
template double largest_eigenvalue(MatrixOperator<double>&, int);

}  // namespace yoke
