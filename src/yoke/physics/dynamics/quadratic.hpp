#pragma once

#include "yoke/physics/dynamics/dynamics_kernels.hpp"

// The forces of quadratic elements in explicit elastodynamics. Nodes are in Gmsh's order.
namespace yoke {

/// A Gauss rule. `slopes` are those of a field along the reference axes at each point, and `spread`
/// is its transpose, which adds to the nodes.
template <class Real, std::size_t Nodes>
struct QuadraticRule;

/// Four points, one towards each corner. The field's slope along a barycentric coordinate is
/// linear, so at each point it is a part that all share, and a multiple of one node's value.
template <class Real>
struct QuadraticRule<Real, 10> {
  static constexpr int points = 4;
  using AtPoints = std::array<Axes<Real>, points>;
  /// A point's barycentric coordinate for each of the other three corners.
  static constexpr double far = 0.13819660112501051518;

  static YOKE_KERNEL Real weight(int /*point*/) { return Real(1.0 / 24); }
  /// The diagonal of the mass matrix, scaled to add up to one.
  static double share_of_mass(int node) { return node < 4 ? 1.0 / 36 : 4.0 / 27; }

  static YOKE_KERNEL AtPoints slopes(const AtCorners<Real, 10>& values) {
    std::array<std::array<Triple<Real>, 4>, points> rates;
    YOKE_UNROLL_ALL
    for (int corner = 0; corner < 4; ++corner) {
      Triple<Real> shared{};
      YOKE_UNROLL_ALL
      for (int q = 0; q < points; ++q) {
        const Triple<Real> rise = values[node_between(corner, q)] - values[0];
        shared = shared + times(shared_factor(corner, q), rise);
        rates[q][corner] = times(own_factor(), rise);
      }
      YOKE_UNROLL_ALL
      for (int q = 0; q < points; ++q) rates[q][corner] = rates[q][corner] + shared;
    }
    AtPoints results;
    YOKE_UNROLL_ALL
    for (int q = 0; q < points; ++q) {
      results[q] = {rates[q][1] - rates[q][0], rates[q][2] - rates[q][0],
                    rates[q][3] - rates[q][0]};
    }
    return results;
  }

  static YOKE_KERNEL void spread(const AtPoints& pulls, AtCorners<Real, 10>& force) {
    YOKE_UNROLL_ALL
    for (int corner = 0; corner < 4; ++corner) {
      std::array<Triple<Real>, points> own;
      Triple<Real> total{};
      YOKE_UNROLL_ALL
      for (int q = 0; q < points; ++q) {
        own[q] = corner > 0 ? pulls[q][corner - 1]
                            : Triple<Real>{} - pulls[q][0] - pulls[q][1] - pulls[q][2];
        total = total + own[q];
      }
      YOKE_UNROLL_ALL
      for (int q = 0; q < points; ++q) {
        Triple<Real>& sum = force[node_between(corner, q)];
        sum = sum + times(own_factor(), own[q]) + times(shared_factor(corner, q), total);
      }
    }
  }

 private:
  static YOKE_KERNEL int node_between(int a, int b) {
    const int nodes[4][4] = {{0, 4, 6, 7}, {4, 1, 5, 9}, {6, 5, 2, 8}, {7, 9, 8, 3}};
    return nodes[a][b];
  }
  static YOKE_KERNEL Real own_factor() { return Real(4 - 16 * far); }
  static YOKE_KERNEL Real shared_factor(int a, int b) { return Real(4 * far - (a == b ? 1 : 0)); }
};

/// Three points along each of the axes, which run from -1 to 1. The field is taken to the points
/// and differentiated there, one axis at a time.
template <class Real>
struct QuadraticRule<Real, 27> {
  static constexpr int points = 27;
  using AtPoints = std::array<Axes<Real>, points>;

  static YOKE_KERNEL Real weight(int point) {
    Real product = 1;
    for (int stride = 1; stride < points; stride *= 3)
      product *= point / stride % 3 == 1 ? Real(8.0 / 9) : Real(5.0 / 9);
    return product;
  }
  /// Simpson's weights, for a corner, an edge, a face and the centre.
  static double share_of_mass(int node) {
    return (node < 8 ? 1 : node < 20 ? 4 : node < 26 ? 16 : 64) / 216.0;
  }

  static YOKE_KERNEL AtPoints slopes(const AtCorners<Real, 27>& values) {
    Grid grid;
    for (int k = 0; k < points; ++k) grid[k] = values[node_at(k)] - values[0];
    for (int stride = 1; stride < points; stride *= 3) apply(interpolation(), stride, grid);
    AtPoints results;
    for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= 3) {
      Grid rates = grid;
      apply(derivative(), stride, rates);
      for (int k = 0; k < points; ++k) results[k][axis] = rates[k];
    }
    return results;
  }

  static YOKE_KERNEL void spread(const AtPoints& pulls, AtCorners<Real, 27>& force) {
    Grid grid{};
    for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= 3) {
      Grid own;
      for (int k = 0; k < points; ++k) own[k] = pulls[k][axis];
      apply(transposed(derivative()), stride, own);
      for (int k = 0; k < points; ++k) grid[k] = grid[k] + own[k];
    }
    for (int stride = 1; stride < points; stride *= 3)
      apply(transposed(interpolation()), stride, grid);
    for (int k = 0; k < points; ++k) force[node_at(k)] = force[node_at(k)] + grid[k];
  }

 private:
  using Grid = std::array<Triple<Real>, points>;           // The first axis runs fastest.
  static constexpr double outer = 0.77459666924148337704;  // The place of the last point.

  static YOKE_KERNEL int node_at(int place) {
    const unsigned char nodes[points] = {0,  8,  1,  9,  20, 11, 3,  13, 2,   //
                                         10, 21, 12, 22, 26, 23, 15, 24, 14,  //
                                         4,  16, 5,  17, 25, 18, 7,  19, 6};
    return nodes[place];
  }
  // These are by rows.
  static YOKE_KERNEL Axes<Real> interpolation() {
    const auto near = Real(0.3 + outer / 2);
    const auto far = Real(0.3 - outer / 2);
    return {{{near, Real(0.4), far}, {0, 1, 0}, {far, Real(0.4), near}}};
  }
  static YOKE_KERNEL Axes<Real> derivative() {
    const auto d = Real(0.5 / outer);
    return {{{-3 * d, 4 * d, -d}, {-d, 0, d}, {d, -4 * d, 3 * d}}};
  }
  static YOKE_KERNEL Axes<Real> transposed(const Axes<Real>& m) {
    return {
        {{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
  }
  /// To each line of three values that are `stride` apart.
  static YOKE_KERNEL void apply(const Axes<Real>& rows, int stride, Grid& grid) {
    for (int slab = 0; slab < points; slab += 3 * stride) {
      for (int first = slab; first < slab + stride; ++first) {
        const Axes<Real> line{grid[first], grid[first + stride], grid[first + 2 * stride]};
        for (int k = 0; k < 3; ++k) grid[first + k * stride] = along(line, rows[k]);
      }
    }
  }
};

/// Up to this lambda over mu, which is a Poisson's ratio of 0.48, a quadratic element hardly locks.
inline constexpr int most_pointwise_lambda = 24;

/// Any further lambda resists only a change of the whole element's volume: Nagtegaal, Parks and
/// Rice's mean dilatation.
template <class Real>
struct QuadraticForces {
  template <std::size_t Nodes>
  YOKE_KERNEL void operator()(const AtCorners<Real, Nodes>& x, const AtCorners<Real, Nodes>& u,
                              const Moduli<Real>& moduli, AtCorners<Real, Nodes>& force) const {
    using Rule = QuadraticRule<Real, Nodes>;
    const Real most = Real(most_pointwise_lambda) * moduli[1];
    const Moduli<Real> pointwise{moduli[0] < most ? moduli[0] : most, moduli[1]};
    typename Rule::AtPoints frames = Rule::slopes(x);
    typename Rule::AtPoints pulls = Rule::slopes(u);
    // Both have the sign of the element's orientation.
    Real volume = 0;
    Real growth = 0;
    for_points<Rule::points>([&](int q) {
      const Real weight = Rule::weight(q);
      const Axes<Real> normals = cofactors(frames[q]);
      volume += weight * inner(normals[0], frames[q][0]);
      growth += weight * (inner(normals[0], pulls[q][0]) + inner(normals[1], pulls[q][1]) +
                          inner(normals[2], pulls[q][2]));
      pulls[q] = stresses_across(frames[q], pulls[q], pointwise, -weight);
      frames[q] = normals;
    });
    const Real tension = (moduli[0] - pointwise[0]) * (growth / std::fabs(volume));
    for_points<Rule::points>([&](int q) {
      const Real own = Rule::weight(q) * tension;
      pulls[q] = {pulls[q][0] - times(own, frames[q][0]), pulls[q][1] - times(own, frames[q][1]),
                  pulls[q][2] - times(own, frames[q][2])};
    });
    Rule::spread(pulls, force);
  }

 private:
  /// Unrolled for a tetrahedron, whose values then stay in registers.
  template <int Points, class Visit>
  static YOKE_KERNEL void for_points(const Visit& visit) {
    if constexpr (Points == 4) {
      visit(0), visit(1), visit(2), visit(3);
    } else {
      for (int q = 0; q < Points; ++q) visit(q);
    }
  }
};

}  // namespace yoke
