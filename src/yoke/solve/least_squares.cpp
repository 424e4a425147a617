#include "yoke/solve/least_squares.hpp"

#include <algorithm>

#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

constexpr GlobalIndex most_entries_read = 2'000'000'000;

/// `size` is about the norm of A. Returns whether it has converged.
bool iterate(MatrixOperator<double>& a, MatrixOperator<double>& transposed, double size,
             const Vector<double>& b, Vector<double>& x, int most_iterations) {
  const double unit = norm(b);
  fill(x, 0);
  if (unit == 0 || size == 0) return true;
  Vector<double> r(b.layout());
  Vector<double> gradient(b.layout());
  Vector<double> p(b.layout());
  Vector<double> q(b.layout());
  // A and b are scaled to one, since the method squares them.
  combine(r, {1 / unit * b});
  fill(p, 0);
  bool has_converged = false;
  double last_square = 1;
  for (int k = 0; k < most_iterations; ++k) {
    transposed.multiply(r, gradient, {.product = 1 / size});
    const double square = dot_to_host(gradient, gradient);
    has_converged = square <= 1e-26;
    if (has_converged) break;
    combine(p, {gradient, square / std::exchange(last_square, square) * p});
    a.multiply(p, q, {.product = 1 / size});
    const double step = square / dot_to_host(q, q);
    combine(x, {x, step * p});
    combine(r, {r, -step * q});
  }
  combine(x, {unit / size * x});
  return has_converged;
}

}  // namespace

LeastSquares least_squares(const SystemProfile& profile, const Columns& rhs) {
  const Matrix<double>& matrix = profile.scalars();
  const MatrixOperatorPtr<double> a =
      profile.problem.function ? profile.problem.function : make_operator(matrix);
  const MatrixOperatorPtr<double> transposed =
      profile.matrix.symmetric ? a : make_operator(transpose(matrix));
  const auto most_iterations = static_cast<int>(
      std::clamp<GlobalIndex>(most_entries_read / (matrix.entries() + 1), 200, 20000));
  LeastSquares found;
  Vector<double> r(matrix.rows());
  for (const Vector<double>& b : rhs) {
    Vector<double>& x = found.x.emplace_back(matrix.rows());
    found.has_converged &=
        iterate(*a, *transposed,
                profile.problem.function ? profile.matrix.stiffest_row : profile.matrix.largest_row,
                b, x, most_iterations);
    a->residual(b, x, r);
    if (norm(b) > 0) found.residual = std::max(found.residual, norm(r) / norm(b));
  }
  return found;
}

}  // namespace yoke
