#include "yoke/fem/elements/quadrature.hpp"

#include <cmath>

#include "yoke/fem/elements/narrowing.hpp"

namespace yoke {
namespace {

struct Abscissa {
  double at;
  double weight;
};

/// The orthonormal polynomial of this degree for the weight (1 - x)^power on [0, 1], and the sum of
/// the squares of those below it.
std::pair<double, double> jacobi(int degree, int power, double x) {
  const double a = power;
  double before = 0;
  double value = std::sqrt(a + 1);
  double link = 0;
  double squares = 0;
  for (int k = 0; k < degree; ++k) {
    squares += value * value;
    const double s = 2 * k + a;
    const double centre = power == 0 ? 0.5 : 0.5 - 0.5 * a * a / (s * (s + 2));
    const double next_link = (k + 1) * (k + 1 + a) / (s + 2) / std::sqrt((s + 1) * (s + 3));
    const double next = ((x - centre) * value - link * before) / next_link;
    before = value, value = next, link = next_link;
  }
  return {value, squares};
}

/// Gauss's rule for that weight.
std::vector<Abscissa> gauss(int count, int power) {
  const auto is_positive = [&](double x) { return jacobi(count, power, x).first > 0; };
  const int intervals = 4 * count * count + 1;
  std::vector<Abscissa> rule;
  for (int k = 0; k < intervals; ++k) {
    double low = 1.0 * k / intervals;
    double high = (k + 1.0) / intervals;
    const bool starts_positive = is_positive(low);
    if (starts_positive == is_positive(high)) continue;
    double middle = (low + high) / 2;
    while (low < middle && middle < high) {
      (is_positive(middle) == starts_positive ? low : high) = middle;
      middle = (low + high) / 2;
    }
    rule.push_back({low, 1 / jacobi(count, power, low).second});
  }
  return rule;
}

/// Exact to degree two, with one point towards each corner.
std::vector<WeightedPoint> simplex_rule(int dimension) {
  const double far = (1 - 1 / std::sqrt(dimension + 2.0)) / (dimension + 1);
  std::vector<WeightedPoint> rule(
      dimension + 1, {{far, far, dimension == 3 ? far : 0}, dimension == 3 ? 1.0 / 24 : 1.0 / 6});
  for (int d = 0; d < dimension; ++d) rule[d + 1].at[d] = 1 - dimension * far;
  return rule;
}

}  // namespace

std::vector<WeightedPoint> quadrature(CellShape shape, int degree) {
  using enum CellShape;
  const int dimension = CellType{shape, {}}.dimension();
  if (degree == 2 && (shape == triangle || shape == tetrahedron)) return simplex_rule(dimension);
  const Narrowing narrowing(shape);
  const auto axis = [&](int d, int power) {
    return d < dimension ? gauss(degree / 2 + 1, power) : std::vector<Abscissa>{{0, 1}};
  };
  const std::vector<Abscissa> xs = axis(0, 0);
  const std::vector<Abscissa> ys = axis(1, narrowing.along_y ? 1 : 0);
  std::vector<WeightedPoint> rule;
  for (const Abscissa& z : axis(2, narrowing.along_z ? 2 : 0)) {
    for (const Abscissa& y : ys) {
      for (const Abscissa& x : xs) {
        rule.push_back({narrowing.from_cube({x.at, y.at, z.at}), x.weight * y.weight * z.weight});
      }
    }
  }
  return rule;
}

}  // namespace yoke
