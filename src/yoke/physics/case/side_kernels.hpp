#pragma once

#include "yoke/physics/case/formula_table.hpp"

// Stresses and gradients jump where the material does. So the cells around a place fall into sides,
// one for each material, and a mean is taken only within a side.
namespace yoke {

/// A cell's material at one place, which may be on its boundary.
struct LocalMaterial {
  static constexpr int size = 5;
  using Values = std::array<double, size>;

  Values values;  // Of the region's first slots.
  Values slack;   // By how much a neighbour of the same material may differ.
  Index law;
  int fault;  // A slot whose value is not allowed, or -1.

  [[nodiscard]] YOKE_KERNEL bool is_like(const LocalMaterial& other) const {
    for (int k = 0; k < size; ++k) {
      if (std::fabs(values[k] - other.values[k]) > slack[k] + other.slack[k]) return false;
    }
    return law == other.law;
  }
};

struct MaterialsView {
  FormulasView formulas;
  unsigned slots;
  const Index* laws;  // Null if all regions have one.

  /// A formula may jump at the cell's boundary, so it is read a hair's breadth inside. A jump in
  /// the outer tenth of the cell, which no quadrature point sees, counts as one at the boundary:
  /// flat faces and rounded coordinates follow a formula's bond only so closely.
  [[nodiscard]] YOKE_KERNEL LocalMaterial at(const NumberingView& numbering, FineCell cell,
                                             const Position& place) const {
    const DomainView& domain = numbering.domain;
    const Index region = domain.patches[cell.patch].region;
    const Position centre =
        numbering.position(cell, domain.lattice(numbering.piece(cell).shape).centre());
    const Ray ray{place, centre - place, region * slots_per_region};
    Reading own = read(ray, 1e-9);
    const Reading inside = read(ray, 0.1);
    Reading deeper = inside;
    for (int k = 0; k < LocalMaterial::size; ++k) {
      if (own.values[k] == inside.values[k]) continue;
      if (deeper.depth == inside.depth) deeper = read(ray, 0.2);
      if (own.gap(inside, k) > 4 * inside.gap(deeper, k)) own = past_jump(ray, k, own, inside);
    }
    LocalMaterial material{own.values, {}, laws != nullptr ? laws[region] : 0, own.fault};
    for (int k = 0; k < LocalMaterial::size; ++k) {
      material.slack[k] =
          1e-7 * std::fabs(own.values[k]) + (1e-4 + 10 * own.depth) * own.gap(deeper, k);
    }
    return material;
  }

  [[nodiscard]] YOKE_KERNEL LocalMaterial at_node(const NumberingView& numbering, FineCell cell,
                                                  int node) const {
    return at(numbering, cell, numbering.position(cell, numbering.basis(cell).node_position(node)));
  }

 private:
  /// From a place to its cell's centre.
  struct Ray {
    Position start;
    Position step;
    Index first_slot;
  };
  struct Reading {
    double depth;  // As a share of the ray.
    LocalMaterial::Values values;
    int fault;

    [[nodiscard]] YOKE_KERNEL double gap(const Reading& other, int slot) const {
      return std::fabs(values[slot] - other.values[slot]);
    }
  };

  [[nodiscard]] YOKE_OUT_OF_LINE Reading read(const Ray& ray, double depth) const {
    Reading reading{depth, {}, -1};
    reading.fault = formulas.values_at(ray.start + times(depth, ray.step), ray.first_slot, slots,
                                       reading.values);
    return reading;
  }

  /// Bisects for a jump of one slot. Returns `outer` if the change proves to be smooth.
  [[nodiscard]] YOKE_KERNEL Reading past_jump(const Ray& ray, int slot, const Reading& outer,
                                              const Reading& inside) const {
    Reading before = outer;
    Reading after = inside;
    for (int halving = 0; halving < 10; ++halving) {
      const Reading middle = read(ray, (before.depth + after.depth) / 2);
      (middle.gap(before, slot) > middle.gap(after, slot) ? after : before) = middle;
    }
    return after.gap(before, slot) > outer.gap(inside, slot) / 2 ? after : outer;
  }
};

/// Numbers the sides of each node in the order of their first cells. Returns how many there are.
struct NumberSides {
  static constexpr std::uint16_t none = 0xffff;

  SpaceView space;
  MaterialsView materials;
  std::uint16_t* sides;  // For each of the row's cells.

  YOKE_KERNEL Totals<0, 1> operator()(Index row) const {
    const Index first = space.incidence_starts[row];
    const Index end = space.incidence_starts[row + 1];
    for (Index k = first; k < end; ++k) sides[k] = none;
    for (std::uint16_t side = 0;; ++side) {
      LocalMaterial leader{};
      bool is_empty = true;
      for (Index k = first; k < end && space.incident_cells[k] < space.solids; ++k) {
        if (sides[k] != none) continue;
        const Index cell = space.incident_cells[k];
        const LocalMaterial own =
            materials.at_node(space.numbering, space.cells[cell], space.node_of(row, cell));
        if (is_empty) leader = own;
        is_empty = false;
        if (own.is_like(leader)) sides[k] = side;
      }
      if (is_empty) return {{1.0 * side}};
    }
  }
};

}  // namespace yoke
