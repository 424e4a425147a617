#pragma once

#include "yoke/fem/elements/element_kind.hpp"
#include "yoke/mesh/lattice.hpp"
#include "yoke/mesh/mesh.hpp"

namespace yoke {

inline constexpr int most_nodes = 27;

/// x^a y^b z^c / (1 - z)^d. Only pyramids have a denominator, and at their apex such a term is
/// zero.
struct Monomial {
  std::array<std::uint8_t, 4> powers;

  [[nodiscard]] YOKE_KERNEL double at(const Position& point) const {
    double value = 1;
    YOKE_UNROLL
    for (int d = 0; d < 3; ++d)
      value *= (powers[d] > 0 ? point[d] : 1) * (powers[d] > 1 ? point[d] : 1);
    for (int k = 0; k < powers[3]; ++k) value = point[2] < 1 ? value / (1 - point[2]) : 0;
    return value;
  }
  [[nodiscard]] Position gradient(const Position& point) const;
};

/// The shape functions of an element on a reference shape, one for each node.
struct Basis {
  /// Nodes lie on a lattice of this side.
  static constexpr int node_side = 6;

  int size;
  int terms;
  std::array<LatticePoint, most_nodes> node;
  std::array<Monomial, most_nodes> term;
  std::array<std::array<double, most_nodes>, most_nodes> coefficient;  // By function, then term.

  [[nodiscard]] YOKE_KERNEL Position node_position(int i) const {
    return {node[i][0] / 6.0, node[i][1] / 6.0, node[i][2] / 6.0};
  }
  YOKE_KERNEL void evaluate(const Position& point, double* values) const {
    for (int i = 0; i < size; ++i) values[i] = 0;
    for (int m = 0; m < terms; ++m) {
      const double value = term[m].at(point);
      for (int i = 0; i < size; ++i) values[i] += coefficient[i][m] * value;
    }
  }
  [[nodiscard]] Position gradient(int i, const Position& point) const;
};

/// One for each shape, in the order of `CellShape`.
using Bases = std::array<Basis, shape_count>;

/// The element on the cells of a mesh of this dimension, and its traces on their sides. Quadratic
/// nodes are in Gmsh's order. A nonconforming element has the mean over each facet for unknowns:
/// Crouzeix and Raviart, "Conforming and nonconforming finite element methods for solving the
/// stationary Stokes equations I"; Rannacher and Turek, "Simple nonconforming quadrilateral Stokes
/// element". The quadratic basis of a pyramid serves only to map curved ones.
const Bases& bases_of(ElementKind kind, int dimension);

/// An edge element's basis has only nodes, amid the edges. This is the function of one of them,
/// which runs from its lower corner to its higher: Nedelec, "Mixed finite elements in R3".
struct EdgeFunction {
  Position value;
  Position curl;
};
EdgeFunction edge_function(CellShape shape, int edge, const Position& point);

bool has_element(ElementKind kind, CellShape shape);

}  // namespace yoke
