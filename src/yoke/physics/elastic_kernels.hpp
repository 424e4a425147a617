#pragma once

#include "yoke/fem/assembly.hpp"
#include "yoke/physics/elastic_model.hpp"

namespace yoke {

using ElasticValues = std::array<double, elastic_slot::count>;

/// xx, yy, zz, xy, yz and xz.
using Stress = std::array<double, 6>;

YOKE_KERNEL double von_mises(const Stress& s) {
  const Position differences{s[0] - s[1], s[1] - s[2], s[2] - s[0]};
  const Position shears{s[3], s[4], s[5]};
  return std::sqrt(inner(differences, differences) / 2 + 3 * inner(shears, shears));
}

/// The stress is lambda tr(strain) + 2 mu strain - swelling.
struct HookesLaw {
  double lambda;
  double mu;
  double swelling;
};

struct ElasticMaterials {
  FormulasView formulas;
  bool is_plane_stress;
  const double* temperature;  // At the nodes. Null unless it comes from a case.

  [[nodiscard]] YOKE_KERNEL HookesLaw law(const ElasticValues& at, const CellPoints& points,
                                          const Index* nodes) const {
    namespace slot = elastic_slot;
    const double warmth =
        temperature != nullptr ? points.sample(temperature, nodes).value : at[slot::temperature];
    const double poisson = at[slot::poisson];
    // A thin sheet is free to thicken.
    const double bulk = at[slot::young] / (is_plane_stress ? 1 - poisson : 1 - 2 * poisson);
    return {bulk * poisson / (1 + poisson), at[slot::young] / (2 + 2 * poisson),
            bulk * at[slot::expansion] * (warmth - at[slot::reference])};
  }

  /// Adds that at a point of a cell to `sum`. Returns a slot whose value is not allowed, or -1.
  YOKE_KERNEL int add_stress(const NumberingView& numbering, FineCell cell,
                             const CellPoints& points, const double* displacement,
                             const Index* nodes, Stress& sum) const {
    const DomainView& domain = numbering.domain;
    // A formula may jump at the cell's side, so it is read a hair's breadth inside.
    const Position centre =
        numbering.position(cell, domain.lattice(numbering.piece(cell).shape).centre());
    ElasticValues at;
    const int fault = formulas.values_at(points.position + times(1e-9, centre - points.position),
                                         domain.patches[cell.patch].region * elastic_slot::count,
                                         elastic_slot::of_stress, at);
    const HookesLaw hooke = law(at, points, nodes);
    Axes<double> slopes{};
    for (int c = 0; c < domain.components; ++c) {
      slopes[c] = points.sample(displacement + c, nodes, domain.components).gradient;
    }
    const double normal =
        hooke.lambda * (slopes[0][0] + slopes[1][1] + slopes[2][2]) - hooke.swelling;
    for (int a = 0; a < (is_plane_stress ? 2 : 3); ++a)
      sum[a] += normal + 2 * hooke.mu * slopes[a][a];
    for (int a = 0; a < (domain.components == 3 ? 3 : 1); ++a) {
      sum[3 + a] += hooke.mu * (slopes[a][(a + 1) % 3] + slopes[(a + 1) % 3][a]);
    }
    return fault;
  }
};

/// -div(stress) = body_force, with the loads on the sides.
struct ElasticityTerms {
  SpaceView space;
  TabulationView tables;
  ElasticMaterials materials;
  Index first_boundary;
  const Position* spread_forces;  // Each boundary's force over its size.
  const double* outward;          // Of each side.
  TermsOfCells<ElasticTerms> room;

  YOKE_KERNEL Totals<0, 1> operator()(Index item) const {
    namespace slot = elastic_slot;
    const Index cell = room.first + item;
    const Index region = space.region_of(cell);
    const bool is_solid = cell < space.solids;
    CellPoints points(space.numbering, tables, space.cells[cell]);
    int fault = -1;
    for (int q = 0; q < points.count(); ++q) {
      points.go_to(q);
      ElasticValues at;
      fault = larger(fault,
                     materials.formulas.values_at(points.position, region * slot::count,
                                                  is_solid ? slot::of_solid : slot::of_side, at));
      Position force{at[slot::body_force], at[slot::body_force + 1], at[slot::body_force + 2]};
      HookesLaw law{};
      if (is_solid) {
        law = materials.law(at, points, space.unknowns_of(cell));
      } else {
        force =
            force + spread_forces[region - first_boundary] + push(cell, points, at[slot::pressure]);
      }
      const double weight = points.weight;
      room[cell][q] = {points.frame.duals, weight * law.lambda, weight * law.mu,
                       times(weight, force), weight * law.swelling};
    }
    return fault_at(cell, fault);
  }

 private:
  [[nodiscard]] YOKE_KERNEL Position push(Index side, const CellPoints& points,
                                          double pressure) const {
    if (pressure == 0) return {};
    return times(-pressure * outward[space.cells[side].patch - space.numbering.domain.solids],
                 normal_of_side(points.frame, space.numbering.domain.dimension));
  }
};

/// The area or the length of a region's sides, or the number of its points.
struct MeasureSides {
  SpaceView space;
  TabulationView tables;
  Index region;

  YOKE_KERNEL Totals<1> operator()(Index item) const {
    const Index cell = space.solids + item;
    if (space.region_of(cell) != region || !space.owns(cell)) return {};
    CellPoints points(space.numbering, tables, space.cells[cell]);
    double size = 0;
    for (int q = 0; q < points.count(); ++q) {
      points.go_to(q);
      size += points.weight;
    }
    return {{size}};
  }
};

/// What the rows that a region fixes leave unbalanced, turned into the force on the body.
struct SumReaction {
  int components;
  Index region;
  const Index* conditions;
  const double* unbalanced;

  YOKE_KERNEL Totals<3> operator()(Index node) const {
    Totals<3> force;
    for (int c = 0; c < components; ++c) {
      const Index row = node * components + c;
      if (conditions[row] == region) force.value[c] = -unbalanced[row];
    }
    return force;
  }
};

/// At each node, the mean of its cells' stresses, and the size of its displacement.
struct StressAtNodes {
  SpaceView space;
  TabulationView at_nodes;
  ElasticMaterials materials;
  const double* displacement;
  double* stresses;
  double* von_mises_stresses;
  double* distances;

  YOKE_KERNEL Totals<0, 1> operator()(Index row) const {
    Totals<0, 1> fault;
    Stress stress{};
    int cells = 0;
    for (Index k = space.incidence_starts[row]; k < space.incidence_starts[row + 1]; ++k, ++cells) {
      const Index cell = space.incident_cells[k];
      if (cell >= space.solids) break;
      CellPoints points(space.numbering, at_nodes, space.cells[cell]);
      points.go_to(space.node_of(row, cell));
      fault.add(
          fault_at(cell, materials.add_stress(space.numbering, space.cells[cell], points,
                                              displacement, space.unknowns_of(cell), stress)));
    }
    for (int v = 0; v < 6; ++v) stresses[6 * row + v] = stress[v] /= cells;
    von_mises_stresses[row] = von_mises(stress);
    const int components = space.numbering.domain.components;
    Position own{};
    for (int c = 0; c < components; ++c) own[c] = displacement[row * components + c];
    distances[row] = length(own);
    return fault;
  }
};

}  // namespace yoke
