#pragma once

#include <complex>
#include <cstdint>
#include <vector>

// Test systems and plain reference arithmetic, which share no code with the library.
namespace api_test {

using Complex = std::complex<double>;
using Vector = std::vector<double>;

/// Entries count from zero, and may be in any order and repeated.
template <typename Value>
struct Triplets {
  int rows = 0;
  std::vector<int> row_of;
  std::vector<int> column_of;
  std::vector<Value> values;

  void add(int row, int column, Value value) {
    row_of.push_back(row);
    column_of.push_back(column);
    values.push_back(value);
  }
  int entries() const { return static_cast<int>(values.size()); }
};
using Matrix = Triplets<double>;

/// Five points on a square, row by row. With wind it is not symmetric.
Matrix grid(int side, double wind = 0);
/// The pattern of `grid`, with each edge's conductivity between 1 / contrast and contrast.
Matrix rough_grid(int side, double contrast, unsigned seed);
/// The pattern of `grid`, with rows that add up to zero.
Matrix floating_grid(int side);
/// Neither symmetric nor Hermitian.
Triplets<Complex> complex_grid(int side);

/// A plane lattice of bars, held along one side, with two unknowns a node.
struct Truss {
  Matrix stiffness;
  Vector xy;  ///< Node by node.
};
Truss truss(int length, int height);

/// A square block for each entry of `nodes`.
struct Blocks {
  Matrix nodes;
  int size = 1;
  bool is_by_rows = false;
  Vector values;

  Matrix spelt_out() const;
};
/// Those on the diagonal dominate.
Blocks random_blocks(const Matrix& nodes, int size, bool is_by_rows, unsigned seed);

/// The same matrix, with a third of its entries split in two, in a random order.
template <typename Value>
Triplets<Value> scrambled(const Triplets<Value>& a, unsigned seed);
/// Keeps the order within each row.
template <typename Value>
Triplets<Value> grouped_by_row(const Triplets<Value>& a);
/// Of a matrix that is grouped by row.
template <typename Value>
std::vector<int> row_starts(const Triplets<Value>& a);

template <typename Index>
std::vector<Index> indices(const std::vector<int>& from_zero, int base = 0) {
  std::vector<Index> result(from_zero.begin(), from_zero.end());
  for (Index& index : result) index += base;
  return result;
}

template <typename Value = double>
std::vector<Value> random_vector(int size, unsigned seed);
/// x may have several columns, one after another.
template <typename Value>
std::vector<Value> product(const Triplets<Value>& a, const std::vector<Value>& x);
/// |x - truth| / |truth|.
template <typename Value>
double distance(const std::vector<Value>& x, const std::vector<Value>& truth);
/// From one column after another to one row after another.
template <typename Value>
std::vector<Value> row_major(const std::vector<Value>& x, int columns);

double dot(const Vector& x, const Vector& y);
Vector scaled(Vector x, double factor);
Vector slice(const Vector& x, int first, int count);

}  // namespace api_test
