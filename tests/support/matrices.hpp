#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "yoke/staging/solve.hpp"

// Test matrices and problems, in host memory. The same seed gives the same values everywhere.
namespace yoke {

/// Columns and values in any order. Repeats are added.
using Row = std::vector<std::pair<Index, double>>;
HostMatrix matrix_from_rows(Index rows, Index columns, const std::function<Row(Index)>& row_of);

/// Values in [-1, 1).
std::vector<double> random_values(Index count, unsigned seed);

/// Row i has `lengths[i % size]` scattered entries. Values are small integers, so sums of their
/// products are exact in any order, even in single precision.
HostMatrix random_matrix(Index rows, Index columns, const std::vector<Index>& lengths,
                         unsigned seed);

/// The small integer at place k of the block that stands for the entry `seed`.
double block_value(double seed, int k);
HostMatrix with_blocks(const HostMatrix& nodes, int block_rows, int block_columns);

/// Random blocks on the pattern of `nodes`, stored as blocks. Those on the diagonal dominate, but
/// their rows are rotated, so that they need pivoting.
HostMatrix jacobian(HostMatrix nodes, int size, unsigned seed = 1);
/// The same matrix without blocks.
HostMatrix spelt_out(const HostMatrix& blocks);

/// Finite volumes on a grid of side^dimensions cells.
struct Diffusion {
  int dimensions = 2;
  Index side = 16;
  bool fixed_walls = true;
  double wind = 0;       // Upwinded, along every axis.
  double reaction = 0;   // Added to the diagonal.
  double jump = 1;       // The conductivity in every other box of a checkerboard.
  double roughness = 0;  // Each cell's conductivity varies by this share.
};
HostMatrix diffusion(const Diffusion& grid);

/// Multilinear elements on a square or cube with `side` free nodes an edge, clamped on one face.
/// The problem has coordinates.
Problem elasticity(int dimensions, Index side);

/// diag(left) * a * diag(right)
HostMatrix scaled(const std::vector<double>& left, HostMatrix a, const std::vector<double>& right);
HostMatrix scaled(double factor, HostMatrix a);

HostArray column_of(std::vector<double> values);
/// The solution of `problem_of`: smooth, with noise on it.
std::vector<double> known_solution(Index rows);
Problem problem_of(HostMatrix matrix);
/// With a right-hand side of noise, in which smooth errors weigh more than in `problem_of`.
Problem loaded_problem(HostMatrix matrix);

}  // namespace yoke
