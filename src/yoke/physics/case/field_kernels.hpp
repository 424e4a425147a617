#pragma once

#include "yoke/fem/elements/tabulation.hpp"
#include "yoke/physics/case/formula_table.hpp"

// Fields with values at nodes, and the formulas that give them.
namespace yoke {

struct EvaluateAtRows {
  SpaceView space;
  FormulasView formulas;
  const Index* conditions;
  int first_slot;
  double* field;

  YOKE_KERNEL Totals<0, 1> operator()(Index row) const {
    const int components = space.numbering.domain.components;
    const Index region = conditions != nullptr ? conditions[row] : 0;
    std::array<double, 1> value{};
    int fault = -1;
    if (region >= 0) {
      fault =
          formulas.values_at(space.position(row / components),
                             region * slots_per_region + first_slot + row % components, 1, value);
    }
    field[row] = value[0];
    return fault_at(row, fault);
  }
};

/// The slots are the exact field and its three derivatives. Returns the squares of the errors, and
/// the number of points at which it is not finite.
struct IntegrateErrors {
  SpaceView space;
  TabulationView tables;
  FormulasView formulas;
  const double* field;  // From the component in question.

  YOKE_KERNEL Totals<3> operator()(Index cell) const {
    Totals<3> squares;
    if (!space.owns(cell)) return squares;
    CellPoints points(space.numbering, tables, space.cells[cell]);
    for (int q = 0; q < points.count(); ++q) {
      points.go_to(q);
      std::array<double, 4> exact;
      const int fault = formulas.values_at(points.position, 0, 15, exact);
      const Sample sample =
          points.sample(field, space.unknowns_of(cell), space.numbering.domain.components);
      const double miss = sample.value - exact[0];
      const Position slope = sample.gradient - Position{exact[1], exact[2], exact[3]};
      squares.add({{points.weight * miss * miss, points.weight * inner(slope, slope),
                    fault < 0 ? 0.0 : 1.0}});
    }
    return squares;
  }
};

}  // namespace yoke
