#include "support/matrices.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <set>

#include "support/reference.hpp"

namespace yoke {
namespace {

Index power(Index base, int exponent) {
  return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

Index along(int axis, Index point, Index side) { return point / power(side, axis) % side; }

int bit(int corner, int axis) { return corner >> axis & 1; }

/// The integral over the unit cell of shape a's derivative along p times shape b's along q.
double gradient_product(int dimensions, int a, int p, int b, int q) {
  double product = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double slope_a = 2 * bit(a, axis) - 1;
    const double slope_b = 2 * bit(b, axis) - 1;
    if (axis != p && axis != q) {
      product *= slope_a == slope_b ? 1.0 / 3 : 1.0 / 6;
    } else {
      product *= (axis == p ? slope_a : 0.5) * (axis == q ? slope_b : 0.5);
    }
  }
  return product;
}

/// By corner and unknown, with Poisson's ratio 0.3.
std::vector<std::vector<double>> cell_stiffness(int dimensions) {
  const int size = dimensions << dimensions;
  std::vector stiffness(size, std::vector<double>(size));
  for (int r = 0; r < size; ++r) {
    for (int c = 0; c < size; ++c) {
      const auto term = [&](int p, int q) {
        return gradient_product(dimensions, r / dimensions, p, c / dimensions, q);
      };
      const int p = r % dimensions;
      const int q = c % dimensions;
      stiffness[r][c] = 1.5 * term(p, q) + term(q, p);
      for (int axis = 0; axis < dimensions && p == q; ++axis) stiffness[r][c] += term(axis, axis);
    }
  }
  return stiffness;
}

/// The node at corner `to` of the cell that has `node` at corner `from`; -1 outside the grid.
Index corner_node(int dimensions, Index side, Index node, int from, int to) {
  Index other = 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    const Index place = along(axis, node, side) - bit(from, axis) + bit(to, axis);
    if (place < 0 || place >= side) return -1;
    other += place * power(side, axis);
  }
  return other;
}

}  // namespace

HostMatrix matrix_from_rows(Index rows, Index columns, const std::function<Row(Index)>& row_of) {
  HostMatrix matrix;
  matrix.rows = rows;
  matrix.columns = columns;
  for (Index i = 0; i < rows; ++i) {
    Row row = row_of(i);
    std::sort(row.begin(), row.end());
    Index last = -1;
    for (const auto& [column, value] : row) {
      if (std::exchange(last, column) == column) {
        matrix.values.back() += value;
      } else {
        matrix.column_of.push_back(column);
        matrix.values.push_back(value);
      }
    }
    matrix.row_starts.push_back(static_cast<GlobalIndex>(matrix.values.size()));
  }
  return matrix;
}

std::vector<double> random_values(Index count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(random()) * 0x1p-31 - 1;
  return values;
}

HostMatrix random_matrix(Index rows, Index columns, const std::vector<Index>& lengths,
                         unsigned seed) {
  std::mt19937 random(seed);
  return matrix_from_rows(rows, columns, [&](Index i) {
    const std::size_t length = std::min(columns, lengths[i % lengths.size()]);
    std::set<Index> taken;
    Row row;
    while (row.size() < length) {
      const auto column = static_cast<Index>(random() % columns);
      const double value = static_cast<double>(random() % 9) - 4;
      if (taken.insert(column).second) row.emplace_back(column, value != 0 ? value : 5);
    }
    return row;
  });
}

double block_value(double seed, int k) { return std::fmod(seed * (k % 5 + 1) + k, 7); }

HostMatrix with_blocks(const HostMatrix& nodes, int block_rows, int block_columns) {
  return matrix_from_rows(nodes.rows * block_rows, nodes.columns * block_columns, [&](Index i) {
    Row row;
    for (const auto& [node, seed] : row_of(nodes, i / block_rows)) {
      for (int c = 0; c < block_columns; ++c) {
        row.emplace_back(node * block_columns + c,
                         block_value(seed, i % block_rows * block_columns + c));
      }
    }
    return row;
  });
}

HostMatrix jacobian(HostMatrix nodes, int size, unsigned seed) {
  nodes.block_size = size;
  nodes.values = random_values(static_cast<Index>(nodes.entries()) * size * size, seed);
  for (Index i = 0; i < nodes.rows; ++i) {
    const GlobalIndex length = nodes.row_starts[i + 1] - nodes.row_starts[i];
    for (GlobalIndex k = nodes.row_starts[i]; k < nodes.row_starts[i + 1]; ++k) {
      for (int r = 0; r < size && nodes.column_of[k] == i; ++r) {
        double* row = &nodes.values[(k * size + r) * size];
        row[r] = 0;
        row[(r + 1) % size] = 1.0 * length * size;
      }
    }
  }
  return nodes;
}

HostMatrix spelt_out(const HostMatrix& blocks) {
  const int size = blocks.block_size;
  return matrix_from_rows(blocks.rows * size, blocks.columns * size, [&](Index i) {
    Row row;
    for (auto k = blocks.row_starts[i / size]; k < blocks.row_starts[i / size + 1]; ++k) {
      for (int c = 0; c < size; ++c) {
        row.emplace_back(blocks.column_of[k] * size + c,
                         blocks.values[(k * size + i % size) * size + c]);
      }
    }
    return row;
  });
}

HostMatrix diffusion(const Diffusion& grid) {
  const Index cells = power(grid.side, grid.dimensions);
  std::vector<double> conductivity = random_values(cells, 7);
  for (Index i = 0; i < cells; ++i) {
    Index box = 0;
    for (int axis = 0; axis < grid.dimensions; ++axis)
      box += 4 * along(axis, i, grid.side) / grid.side;
    conductivity[i] = (1 + grid.roughness * conductivity[i]) * (box % 2 == 0 ? 1 : grid.jump);
  }
  return matrix_from_rows(cells, cells, [&](Index i) {
    Row row;
    row.reserve(2 * grid.dimensions + 1);
    double diagonal = grid.reaction;
    for (int face = 0; face < 2 * grid.dimensions; ++face) {
      const int step = face % 2 == 0 ? -1 : 1;
      const Index place = along(face / 2, i, grid.side) + step;
      const double inflow = step < 0 ? grid.wind : 0;
      if (place < 0 || place == grid.side) {
        if (grid.fixed_walls) diagonal += conductivity[i] + inflow;
        continue;
      }
      const Index j = i + step * power(grid.side, face / 2);
      const double pull = 2 / (1 / conductivity[i] + 1 / conductivity[j]) + inflow;
      row.emplace_back(j, -pull);
      diagonal += pull;
    }
    row.emplace_back(i, diagonal);
    return row;
  });
}

Problem elasticity(int dimensions, Index side) {
  const Index nodes = power(side, dimensions);
  const int corners = 1 << dimensions;
  const auto stiffness = cell_stiffness(dimensions);
  const auto equation = [&](Index i) {
    Row row;
    for (int from = 0; from < corners; ++from) {
      // Cells reach past the grid only towards the clamped nodes, below zero on the first axis.
      const auto node_at = [&](int to) {
        return corner_node(dimensions, side, i / dimensions, from, to);
      };
      if (node_at(1) < 0 || node_at(corners - 1) < 0) continue;
      for (int to = 0; to < corners; ++to) {
        const Index node = node_at(to);
        for (int q = 0; q < dimensions && node >= 0; ++q) {
          row.emplace_back(node * dimensions + q,
                           stiffness[from * dimensions + i % dimensions][to * dimensions + q]);
        }
      }
    }
    return row;
  };
  Problem problem =
      loaded_problem(matrix_from_rows(nodes * dimensions, nodes * dimensions, equation));
  problem.coordinates = HostArray{nodes, dimensions, {}, {}};
  for (int axis = 0; axis < dimensions; ++axis) {
    for (Index i = 0; i < nodes; ++i) problem.coordinates->values.push_back(along(axis, i, side));
  }
  return problem;
}

HostMatrix scaled(const std::vector<double>& left, HostMatrix a, const std::vector<double>& right) {
  for (Index i = 0; i < a.rows; ++i) {
    for (GlobalIndex k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k) {
      a.values[k] *= left[i] * right[a.column_of[k]];
    }
  }
  return a;
}

HostMatrix scaled(double factor, HostMatrix a) {
  for (double& value : a.values) value *= factor;
  return a;
}

HostArray column_of(std::vector<double> values) {
  return {static_cast<Index>(values.size()), 1, std::move(values), {}};
}

std::vector<double> known_solution(Index rows) {
  std::vector<double> x = random_values(rows, 11);
  for (Index i = 0; i < rows; ++i) x[i] += std::sin(3.0 * i / rows);
  return x;
}

Problem problem_of(HostMatrix matrix) {
  Problem problem;
  problem.rhs = column_of(product(matrix, known_solution(matrix.rows)));
  problem.matrix = std::move(matrix);
  return problem;
}

Problem loaded_problem(HostMatrix matrix) {
  Problem problem;
  problem.rhs = column_of(random_values(matrix.rows, 13));
  problem.matrix = std::move(matrix);
  return problem;
}

}  // namespace yoke
