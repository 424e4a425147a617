#include "api/systems.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

namespace api_test {
namespace {

template <typename Conductivity>
Matrix diffusion(int side, double wall, Conductivity next_conductivity) {
  Matrix a{side * side, {}, {}, {}};
  Vector diagonal(a.rows);
  const auto join = [&](int i, int j) {
    const double conductivity = next_conductivity();
    a.add(i, j, -conductivity);
    a.add(j, i, -conductivity);
    diagonal[i] += conductivity;
    diagonal[j] += conductivity;
  };
  const auto walls = [&](int place) { return int{place == 0} + int{place == side - 1}; };
  for (int i = 0; i < a.rows; ++i) {
    if (i % side < side - 1) join(i, i + 1);
    if (i / side < side - 1) join(i, i + side);
    a.add(i, i, diagonal[i] + wall * (walls(i % side) + walls(i / side)));
  }
  return grouped_by_row(a);
}

template <typename Value>
Triplets<Value> reordered(const Triplets<Value>& a, const std::vector<int>& order) {
  Triplets<Value> result{a.rows, {}, {}, {}};
  for (const int k : order) result.add(a.row_of[k], a.column_of[k], a.values[k]);
  return result;
}

std::vector<int> count_to(int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void add_bar(Matrix& a, int from, int to, std::array<double, 2> direction) {
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) {
      const double value = direction.at(i) * direction.at(j);
      a.add(2 * from + i, 2 * from + j, value);
      a.add(2 * to + i, 2 * to + j, value);
      a.add(2 * from + i, 2 * to + j, -value);
      a.add(2 * to + i, 2 * from + j, -value);
    }
  }
}

}  // namespace

Matrix grid(int side, double wind) {
  Matrix a = diffusion(side, 1, [] { return 1.0; });
  for (int k = 0; k < a.entries(); ++k) {
    if (a.column_of[k] == a.row_of[k]) a.values[k] += wind;
    if (a.column_of[k] == a.row_of[k] - 1) a.values[k] -= wind;
  }
  return a;
}

Matrix rough_grid(int side, double contrast, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> exponent(-1, 1);
  return diffusion(side, 1, [&] { return std::pow(contrast, exponent(random)); });
}

Matrix floating_grid(int side) {
  return diffusion(side, 0, [] { return 1.0; });
}

Triplets<Complex> complex_grid(int side) {
  const Matrix real = grid(side, 0.2);
  Triplets<Complex> a{real.rows, real.row_of, real.column_of, {}};
  for (int k = 0; k < real.entries(); ++k) {
    const int offset = real.column_of[k] - real.row_of[k];
    a.values.emplace_back(real.values[k], offset == 0 ? 0.5 : (offset == 1 ? 0.1 : 0));
  }
  return a;
}

Truss truss(int length, int height) {
  Truss result{{2 * length * height, {}, {}, {}}, {}};
  Matrix& a = result.stiffness;
  for (int x = 0; x < length; ++x) {
    for (int y = 0; y < height; ++y) {
      const int node = x * height + y;
      result.xy.insert(result.xy.end(), {1.0 * x, 1.0 * y});
      if (y + 1 < height) add_bar(a, node, node + 1, {0, 1});
      if (x == 0) a.add(2 * node, 2 * node, 1);
      if (x == 0) a.add(2 * node + 1, 2 * node + 1, 1);
      if (x + 1 == length) continue;
      add_bar(a, node, node + height, {1, 0});
      if (y + 1 < height) add_bar(a, node, node + height + 1, {0.5, 0.5});
      if (y > 0) add_bar(a, node, node + height - 1, {0.5, -0.5});
    }
  }
  a = grouped_by_row(a);
  return result;
}

template <typename Value>
Triplets<Value> scrambled(const Triplets<Value>& a, unsigned seed) {
  Triplets<Value> split = a;
  for (int k = 0; k < a.entries(); k += 3) {
    split.add(a.row_of[k], a.column_of[k], a.values[k] * 0.25);
    split.values[k] -= split.values.back();
  }
  std::vector<int> order = count_to(split.entries());
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  return reordered(split, order);
}

template <typename Value>
Triplets<Value> grouped_by_row(const Triplets<Value>& a) {
  std::vector<int> order = count_to(a.entries());
  std::stable_sort(order.begin(), order.end(),
                   [&](int left, int right) { return a.row_of[left] < a.row_of[right]; });
  return reordered(a, order);
}

template <typename Value>
std::vector<int> row_starts(const Triplets<Value>& a) {
  std::vector<int> starts(a.rows + 1);
  for (const int row : a.row_of) ++starts[row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

template <typename Value>
std::vector<Value> random_vector(int size, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> part(-1, 1);
  std::vector<Value> x(size);
  for (Value& value : x) {
    value = part(random);
    if constexpr (std::is_same_v<Value, Complex>) value.imag(part(random));
  }
  return x;
}

template <typename Value>
std::vector<Value> product(const Triplets<Value>& a, const std::vector<Value>& x) {
  std::vector<Value> y(x.size());
  for (std::size_t first = 0; first < x.size(); first += a.rows) {
    for (int k = 0; k < a.entries(); ++k) {
      y[first + a.row_of[k]] += a.values[k] * x[first + a.column_of[k]];
    }
  }
  return y;
}

template <typename Value>
double distance(const std::vector<Value>& x, const std::vector<Value>& truth) {
  if (x.size() != truth.size()) throw std::logic_error("vectors of different sizes");
  double difference = 0;
  double length = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    difference += std::norm(x[i] - truth[i]);
    length += std::norm(truth[i]);
  }
  return difference == 0 ? 0 : std::sqrt(difference / length);
}

template <typename Value>
std::vector<Value> row_major(const std::vector<Value>& x, int columns) {
  const std::size_t rows = x.size() / columns;
  std::vector<Value> result(x.size());
  for (std::size_t k = 0; k < x.size(); ++k) result[k % rows * columns + k / rows] = x[k];
  return result;
}

Matrix Blocks::spelt_out() const {
  Matrix a{nodes.rows * size, {}, {}, {}};
  for (std::size_t v = 0; v < values.size(); ++v) {
    const std::size_t k = v / size / size;
    const int slow = static_cast<int>(v / size % size);
    const int fast = static_cast<int>(v % size);
    a.add(nodes.row_of[k] * size + (is_by_rows ? slow : fast),
          nodes.column_of[k] * size + (is_by_rows ? fast : slow), values[v]);
  }
  return a;
}

Blocks random_blocks(const Matrix& nodes, int size, bool is_by_rows, unsigned seed) {
  Blocks a{nodes, size, is_by_rows, random_vector(nodes.entries() * size * size, seed)};
  for (int k = 0; k < nodes.entries(); ++k) {
    if (nodes.row_of[k] != nodes.column_of[k]) continue;
    for (int r = 0; r < size; ++r) a.values[(k * size + r) * size + r] += 10 * size;
  }
  return a;
}

double dot(const Vector& x, const Vector& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

Vector scaled(Vector x, double factor) {
  for (double& value : x) value *= factor;
  return x;
}

Vector slice(const Vector& x, int first, int count) {
  return {x.begin() + first, x.begin() + first + count};
}

template Matrix scrambled(const Matrix&, unsigned);
template Matrix grouped_by_row(const Matrix&);
template std::vector<int> row_starts(const Matrix&);
template Vector random_vector(int, unsigned);
template Vector product(const Matrix&, const Vector&);
template double distance(const Vector&, const Vector&);
template Vector row_major(const Vector&, int);

template Triplets<Complex> scrambled(const Triplets<Complex>&, unsigned);
template Triplets<Complex> grouped_by_row(const Triplets<Complex>&);
template std::vector<int> row_starts(const Triplets<Complex>&);
template std::vector<Complex> random_vector(int, unsigned);
template std::vector<Complex> product(const Triplets<Complex>&, const std::vector<Complex>&);
template double distance(const std::vector<Complex>&, const std::vector<Complex>&);
template std::vector<Complex> row_major(const std::vector<Complex>&, int);

}  // namespace api_test
