#include "yoke/fem/elements/basis.hpp"

#include <bit>
#include <vector>

#include "yoke/methods/relax/block_inverse.hpp"

namespace yoke {
namespace {

/// Whether it is a square or a cube.
bool is_tensor(const ShapeLattice& lattice) {
  return lattice.dimension > 1 && lattice.corners == 1 << lattice.dimension;
}

void add_node(Basis& basis, const ShapeLattice& lattice, CornerSet amid) {
  LatticePoint sum{};
  for (const int c : corners_in_order(lattice, amid)) sum = sum + lattice.corner[c];
  for (int d = 0; d < 3; ++d)
    basis.node[basis.size][d] = sum[d] * Basis::node_side / std::popcount(amid);
  ++basis.size;
}

void add_term(Basis& basis, int a, int b, int c, int denominator = 0) {
  const auto power = [](int k) { return static_cast<std::uint8_t>(k); };
  basis.term[basis.terms++] = {{power(a), power(b), power(c), power(denominator)}};
}

/// The powers are the lattice points of the shape with a side of `degree`. For pyramids see Bergot,
/// Cohen and Durufle, "Higher-order finite elements for hybrid meshes using new nodal pyramidal
/// elements".
void add_lagrange_terms(Basis& basis, CellShape shape, int degree) {
  const ShapeLattice& lattice = lattice_of(shape);
  const auto top = [&](int axis) { return axis < lattice.dimension ? degree : 0; };
  for (int c = 0; c <= top(2); ++c) {
    for (int b = 0; b <= top(1); ++b) {
      for (int a = 0; a <= top(0); ++a) {
        if (lattice.excess(LatticePoint{a, b, c}, degree) > 0) continue;
        add_term(basis, a, b, c, shape == CellShape::pyramid ? std::min(a, b) : 0);
      }
    }
  }
}

/// `conditions` has a row for each unknown, with its value for each term, and then any that the
/// functions must annul.
void solve_for_coefficients(Basis& basis, std::vector<double> conditions) {
  std::vector<double> inverse(conditions.size());
  invert_block(BlockSize<0>{basis.terms}, conditions.data(), inverse.data());
  for (int i = 0; i < basis.size; ++i) {
    for (int m = 0; m < basis.terms; ++m) {
      // The true ones are whole multiples of this, and exact ones keep zeros exact.
      constexpr double unit = 12;
      basis.coefficient[i][m] = std::round(inverse[m * basis.terms + i] * unit) / unit;
    }
  }
}

Basis interpolating(Basis basis) {
  std::vector<double> conditions;
  for (int i = 0; i < basis.size; ++i) {
    for (int m = 0; m < basis.terms; ++m)
      conditions.push_back(basis.term[m].at(basis.node_position(i)));
  }
  solve_for_coefficients(basis, std::move(conditions));
  return basis;
}

Basis lagrange(CellShape shape, int degree) {
  const ShapeLattice& lattice = lattice_of(shape);
  Basis basis{};
  for (int c = 0; c < lattice.corners; ++c) add_node(basis, lattice, 1U << c);
  for (const CornerSet amid : reference_shapes[static_cast<int>(shape)].middles) {
    if (degree == 2) add_node(basis, lattice, amid);
  }
  add_lagrange_terms(basis, shape, degree);
  return interpolating(basis);
}

/// The harmonic ones among the linear functions and the squares.
Basis rotated(Basis basis, int dimension) {
  for (int d = 0; d < dimension; ++d)
    add_term(basis, d == 0 ? 2 : 0, d == 1 ? 2 : 0, d == 2 ? 2 : 0);
  std::vector<double> conditions;
  for (int i = 0; i < basis.size; ++i) {
    for (int m = 0; m < basis.terms; ++m) {
      // Along the facet, a square has the mean 1/3 and is 1/4 at the centre.
      const double central = basis.term[m].at(basis.node_position(i));
      conditions.push_back(central == 0.25 ? 1.0 / 3 : central);
    }
  }
  for (int m = 0; m < basis.terms; ++m) conditions.push_back(m > dimension ? 1 : 0);
  solve_for_coefficients(basis, std::move(conditions));
  return basis;
}

Basis nonconforming(CellShape shape, int dimension) {
  const ShapeLattice& lattice = lattice_of(shape);
  Basis basis{};
  add_term(basis, 0, 0, 0);
  if (lattice.dimension == dimension - 1) {
    add_node(basis, lattice, lattice.all_corners());
    return interpolating(basis);
  }
  if (lattice.dimension != dimension || !has_element(ElementKind::nonconforming, shape)) return {};
  for (int f = 0; f < lattice.facets(); ++f) {
    add_node(basis, lattice, lattice.entity_corners[lattice.first_facet + f]);
  }
  for (int d = 0; d < dimension; ++d)
    add_term(basis, d == 0 ? 1 : 0, d == 1 ? 1 : 0, d == 2 ? 1 : 0);
  return is_tensor(lattice) ? rotated(basis, dimension) : interpolating(basis);
}

Basis on_edges(CellShape shape) {
  const ReferenceShape& reference = reference_shapes[static_cast<int>(shape)];
  Basis basis{};
  for (const CornerSet edge : reference.middles.first(reference.edges))
    add_node(basis, lattice_of(shape), edge);
  return basis;
}

}  // namespace

Position Monomial::gradient(const Position& point) const {
  Position slopes{};
  for (int d = 0; d < 3; ++d) {
    if (powers[d] == 0) continue;
    Monomial lowered = *this;
    --lowered.powers[d];
    slopes[d] = powers[d] * lowered.at(point);
  }
  if (powers[3] > 0) {
    Monomial raised = *this;
    ++raised.powers[3];
    slopes[2] += powers[3] * raised.at(point);
  }
  return slopes;
}

Position Basis::gradient(int i, const Position& point) const {
  Position sum{};
  for (int m = 0; m < terms; ++m) sum = sum + times(coefficient[i][m], term[m].gradient(point));
  return sum;
}

const Bases& bases_of(ElementKind kind, int dimension) {
  // One for each kind, and then the nonconforming ones in two and three dimensions.
  static const std::vector<Bases> all = [] {
    std::vector<Bases> made(6);
    for (int s = 0; s < shape_count; ++s) {
      const auto shape = static_cast<CellShape>(s);
      const std::array bases{lagrange(shape, 1), lagrange(shape, 2),      nonconforming(shape, 1),
                             on_edges(shape),    nonconforming(shape, 2), nonconforming(shape, 3)};
      for (std::size_t k = 0; k < bases.size(); ++k) made[k][s] = bases[k];
    }
    return made;
  }();
  return all[kind == ElementKind::nonconforming && dimension > 1 ? 2 + dimension
                                                                 : static_cast<int>(kind)];
}

EdgeFunction edge_function(CellShape shape, int edge, const Position& point) {
  const ShapeLattice& lattice = lattice_of(shape);
  const Basis& hats = bases_of(ElementKind::linear, 3)[static_cast<int>(shape)];
  const auto [a, b] = lattice.ends_of(edge);
  std::array<double, most_nodes> values{};
  hats.evaluate(point, values.data());
  const Position from = hats.gradient(a, point);
  const Position to = hats.gradient(b, point);
  if (!is_tensor(lattice))
    return {times(values[a], to) - times(values[b], from), times(2.0, cross(from, to))};
  const Position direction = times(1.0, lattice.corner[b] - lattice.corner[a]);
  return {times(values[a] + values[b], direction), cross(from + to, direction)};
}

bool has_element(ElementKind kind, CellShape shape) {
  if (shape == CellShape::pyramid) return kind == ElementKind::linear;
  return shape != CellShape::prism || is_continuous(kind);
}

}  // namespace yoke
