#pragma once

#include <yoke/loops/blocks.hpp>

#include "yoke/expr/program.hpp"
#include "yoke/mesh/space_vectors.hpp"

// The bodies of the loops of explicit elastodynamics. No stiffness matrix is stored: an element's
// forces come from its corners and its two moduli, which is far fewer bytes.
namespace yoke {

/// A formula in time at one node: a load, or the displacement along an axis.
struct TimedTerm {
  static constexpr int load = -1;

  Triple<double> place;
  Triple<double> direction;  // Of a load, times the node's part of the area or volume.
  int program;
  int second_program;  // A displacement's rate, or what multiplies a load's signal.
  int axis;
  bool is_last;  // Of its node.
};

/// One number says which of a node's axes are fixed, and where its timed terms start.
struct NodeConditions {
  int code = 0;

  [[nodiscard]] YOKE_KERNEL bool fixes(int axis) const { return (code >> axis & 1) != 0; }
  [[nodiscard]] YOKE_KERNEL int first_term() const { return (code >> 3) - 1; }  // Or -1.
  void fix(int axis) { code |= 1 << axis; }
  void set_first_term(int term) { code = (code & 7) | (term + 1) << 3; }
};

template <class Real, std::size_t Corners>
using AtCorners = std::array<Triple<Real>, Corners>;

/// Lame's lambda and mu.
template <class Real>
using Moduli = std::array<Real, 2>;

/// Given the slopes of place and displacement along the reference axes, the stress on a unit
/// reference area across each of them, times `weight`.
template <class Real>
YOKE_KERNEL Axes<Real> stresses_across(const Axes<Real>& tangents, const Axes<Real>& slopes,
                                       const Moduli<Real>& moduli, Real weight) {
  const Axes<Real> normals = cofactors(tangents);
  const Real scale = weight / std::fabs(inner(normals[0], tangents[0]));
  Axes<Real> gradient;
  for (int i = 0; i < 3; ++i) {
    gradient[i] = along(normals, Triple<Real>{slopes[0][i], slopes[1][i], slopes[2][i]});
  }
  // The scale goes onto the strains, since a modulus times it could overflow a float.
  const auto shear = [&](int i, int j) {
    return moduli[1] * (scale * (gradient[i][j] + gradient[j][i]));
  };
  const Real pressure = moduli[0] * (scale * (gradient[0][0] + gradient[1][1] + gradient[2][2]));
  const Real xy = shear(0, 1);
  const Real yz = shear(1, 2);
  const Real xz = shear(0, 2);
  const Axes<Real> stress{{{pressure + shear(0, 0), xy, xz},
                           {xy, pressure + shear(1, 1), yz},
                           {xz, yz, pressure + shear(2, 2)}}};
  return {along(stress, normals[0]), along(stress, normals[1]), along(stress, normals[2])};
}

/// A hexahedron's eight Gauss points, with work shared between them: a slope along one axis does
/// not change along that axis, so it has four values and not eight.
template <class Real>
struct HexahedronRule {
  using AtFour = std::array<Triple<Real>, 4>;
  /// The weight of the far end of an edge at a Gauss point.
  static constexpr auto far = Real(0.21132486540518711775);

  /// The corner of an edge along `axis`, at its start or end. The bits of `edge` give its place.
  static YOKE_KERNEL int corner(int axis, int edge, int end) {
    const int place = axis == 0   ? end | edge << 1
                      : axis == 1 ? (edge & 1) | end << 1 | (edge & 2) << 1
                                  : edge | end << 2;
    return place ^ (place >> 1 & 1);
  }
  /// The edge along `axis` that is nearest to a point, whose bits give its place.
  static YOKE_KERNEL int edge_near(int axis, int point) {
    return axis == 0 ? point >> 1 : axis == 1 ? (point & 1) | (point >> 1 & 2) : point & 3;
  }
  /// From the four edges to the Gauss lines beside them, and also back.
  static YOKE_KERNEL AtFour blend(AtFour values) {
    YOKE_UNROLL_ALL
    for (int pair = 0; pair < 4; ++pair) {
      const int low = pair < 2 ? 2 * pair : pair - 2;
      const int high = pair < 2 ? low + 1 : low + 2;
      const Triple<Real> shift = times(Real{far}, values[high] - values[low]);
      values[low] = values[low] + shift;
      values[high] = values[high] - shift;
    }
    return values;
  }
  static YOKE_KERNEL AtFour slopes(const AtCorners<Real, 8>& values, int axis) {
    const auto rise = [&](int edge) {
      return values[corner(axis, edge, 1)] - values[corner(axis, edge, 0)];
    };
    return blend({rise(0), rise(1), rise(2), rise(3)});
  }
  static YOKE_KERNEL std::array<AtFour, 3> slopes(const AtCorners<Real, 8>& values) {
    return {slopes(values, 0), slopes(values, 1), slopes(values, 2)};
  }
  static YOKE_KERNEL Axes<Real> at(const std::array<AtFour, 3>& lines, int point) {
    return {lines[0][edge_near(0, point)], lines[1][edge_near(1, point)],
            lines[2][edge_near(2, point)]};
  }
};

template <class Real>
struct ElasticForces {
  YOKE_KERNEL void operator()(const AtCorners<Real, 4>& x, const AtCorners<Real, 4>& u,
                              const Moduli<Real>& moduli, AtCorners<Real, 4>& force) const {
    const Axes<Real> pulls =
        stresses_across<Real>({x[1] - x[0], x[2] - x[0], x[3] - x[0]},
                              {u[1] - u[0], u[2] - u[0], u[3] - u[0]}, moduli, Real(-1.0 / 6));
    force = {Triple<Real>{} - pulls[0] - pulls[1] - pulls[2], pulls[0], pulls[1], pulls[2]};
  }

  YOKE_KERNEL void operator()(const AtCorners<Real, 8>& x, const AtCorners<Real, 8>& u,
                              const Moduli<Real>& moduli, AtCorners<Real, 8>& force) const {
    using Rule = HexahedronRule<Real>;
    const auto tangents = Rule::slopes(x);
    const auto slopes = Rule::slopes(u);
    std::array<typename Rule::AtFour, 3> pulls{};
    YOKE_UNROLL_ALL
    for (int point = 0; point < 8; ++point) {
      const Axes<Real> own = stresses_across(Rule::at(tangents, point), Rule::at(slopes, point),
                                             moduli, Real(1.0 / 8));
      YOKE_UNROLL_ALL
      for (int axis = 0; axis < 3; ++axis) {
        Triple<Real>& pull = pulls[axis][Rule::edge_near(axis, point)];
        pull = pull + own[axis];
      }
    }
    YOKE_UNROLL_ALL
    for (int axis = 0; axis < 3; ++axis) {
      const typename Rule::AtFour on_edges = Rule::blend(pulls[axis]);
      YOKE_UNROLL_ALL
      for (int edge = 0; edge < 4; ++edge) {
        Triple<Real>& start = force[Rule::corner(axis, edge, 0)];
        Triple<Real>& end = force[Rule::corner(axis, edge, 1)];
        start = start + on_edges[edge];
        end = end - on_edges[edge];
      }
    }
  }
};

/// Adds a node's loads at `time` to `force`. Each moving axis of `driven` gets its displacement at
/// `later`, or without that, its rate at `time`.
template <class Real>
YOKE_KERNEL void add_timed_terms(NodeConditions conditions, const TimedTerm* terms,
                                 const Instruction* programs, double time, const double* later,
                                 Triple<Real>& force, Triple<Real>& driven) {
  for (int k = conditions.first_term(); k >= 0; k = terms[k].is_last ? -1 : k + 1) {
    const TimedTerm& term = terms[k];
    const bool is_load = term.axis == TimedTerm::load;
    const double value = evaluate(
        programs + (is_load || later != nullptr ? term.program : term.second_program),
        term.place[0], term.place[1], term.place[2], is_load || later == nullptr ? time : *later);
    YOKE_UNROLL_ALL
    for (int d = 0; d < 3; ++d) {
      if (is_load) force[d] += static_cast<Real>(value * term.direction[d]);
      if (term.axis == d) driven[d] = static_cast<Real>(value);
    }
  }
}

template <class Real>
YOKE_KERNEL void accelerate(Triple<Real>& velocity, const Triple<Real>& force, Real inverse_mass,
                            NodeConditions conditions, double duration) {
  YOKE_UNROLL_ALL
  for (int d = 0; d < 3; ++d) {
    if (!conditions.fixes(d))
      velocity[d] += static_cast<Real>(duration) * (inverse_mass * force[d]);
  }
}

/// Adds the loads of one program, with a given value for their signal. The first adds to `start`.
template <class Real>
struct AddSignal {
  int program;
  double value;
  double time;
  bool is_first;

  YOKE_KERNEL void operator()(Triple<Real>& load, const Triple<Real>& start, int conditions,
                              const TimedTerm* terms, const Instruction* programs) const {
    if (is_first) load = start;
    for (int k = NodeConditions{conditions}.first_term(); k >= 0;
         k = terms[k].is_last ? -1 : k + 1) {
      const TimedTerm& term = terms[k];
      if (term.program != program || value == 0) continue;
      const double size = value * evaluate(programs + term.second_program, term.place[0],
                                           term.place[1], term.place[2], time);
      YOKE_UNROLL_ALL
      for (int d = 0; d < 3; ++d) load[d] += static_cast<Real>(size * term.direction[d]);
    }
  }
};

/// The time of the displacements, and how far the velocities are behind them.
struct Moment {
  double time = 0;
  double lag = 0;
};

/// One step of central differences. The velocity stays zero on fixed axes.
template <class Real>
struct Advance {
  Moment now;
  double step;

  YOKE_KERNEL void operator()(Triple<Real>& u, Triple<Real>& v, const Triple<Real>& elastic,
                              const Triple<Real>& load, Real inverse_mass, int conditions,
                              const TimedTerm* terms, const Instruction* programs) const {
    const double later = now.time + step;
    Triple<Real> force = elastic + load;
    add_timed_terms({conditions}, terms, programs, now.time, &later, force, u);
    accelerate(v, force, inverse_mass, {conditions}, now.lag + step / 2);
    u = u + times(static_cast<Real>(step), v);
  }
};

/// The velocity and the energies at the time of the displacement.
template <class Real>
struct Observe {
  Moment now;

  YOKE_KERNEL void operator()(Triple<Real>& velocity, const Triple<Real>& u, const Triple<Real>& v,
                              const Triple<Real>& elastic, const Triple<Real>& load,
                              Real inverse_mass, int conditions, const TimedTerm* terms,
                              const Instruction* programs, double& kinetic, double& strain) const {
    velocity = v;
    Triple<Real> force = elastic + load;
    add_timed_terms({conditions}, terms, programs, now.time, nullptr, force, velocity);
    accelerate(velocity, force, inverse_mass, {conditions}, now.lag);
    kinetic = inner(times(1.0, velocity), velocity) / inverse_mass / 2;
    strain = -inner(times(1.0, u), elastic) / 2;
  }
};

/// The greatest change of displacement over distance, from an element's first node to its others.
template <class Real>
struct FindSlope {
  template <std::size_t Nodes>
  YOKE_KERNEL void operator()(const AtCorners<Real, Nodes>& x, const AtCorners<Real, Nodes>& u,
                              double& square) const {
    for (std::size_t k = 1; k < Nodes; ++k) {
      const Triple<double> rise = times(1.0, u[k] - u[0]);
      const Triple<double> run = times(1.0, x[k] - x[0]);
      const double own = inner(rise, rise) / inner(run, run);
      square = own > square ? own : square;
    }
  }
};

// Lanczos' method for the highest frequency, with the mass in its inner product.

template <class Real>
struct WeighMode {
  YOKE_KERNEL void operator()(const Triple<Real>& mode, const Triple<Real>& force,
                              Real inverse_mass, double& inertia, double& stiffness) const {
    inertia = inner(times(1.0, mode), mode) / inverse_mass;
    stiffness = -inner(times(1.0, mode), force);
  }
};

template <class Real>
struct NextMode {
  double of_force;
  double of_mode;
  double of_last;

  YOKE_KERNEL void operator()(Triple<Real>& mode, Triple<Real>& last, const Triple<Real>& force,
                              Real inverse_mass, int conditions) const {
    for (int d = 0; d < 3; ++d) {
      const double next =
          of_force * inverse_mass * force[d] + of_mode * mode[d] + of_last * last[d];
      last[d] = mode[d];
      mode[d] = NodeConditions{conditions}.fixes(d) ? 0 : static_cast<Real>(next);
    }
  }
};

}  // namespace yoke
