#pragma once

#include <vector>

#include "yoke/expr/enclosure.hpp"
#include "yoke/fem/elements/tabulation.hpp"
#include "yoke/fem/space.hpp"

// A load may have features that a cell's quadrature points miss or overstate, such as a spot that
// is smaller than the cell. Interval arithmetic finds those cells. Each is cut into boxes until the
// load is resolved, and gets values for its usual points that have the load's true moments. So a
// physics assembles as ever, and only reads those values in place of the formula's.
namespace yoke {

/// What stands in for a formula in one cell.
struct ProjectedCell {
  const double* values;  // The mean, and then one for each point. Null if the formula serves.

  YOKE_KERNEL explicit operator bool() const { return values != nullptr; }
  [[nodiscard]] YOKE_KERNEL double mean() const { return values[0]; }
  /// At a point where the formula has the value `sampled`.
  [[nodiscard]] YOKE_KERNEL double at(int point, double sampled) const {
    return values != nullptr ? values[1 + point] : sampled;
  }
};

struct ProjectedView {
  const double* const* of_cells = nullptr;

  YOKE_KERNEL ProjectedCell operator[](Index cell) const {
    return {of_cells != nullptr ? of_cells[cell] : nullptr};
  }
};

/// A formula, and the regions in which it holds.
struct RegionalFormula {
  Formula formula;
  std::string where;  // Starts a message about it.
  std::vector<Index> regions;
  /// For a coefficient that may not be negative, at the price of its higher moments.
  bool keeps_sign = false;
};

/// One scalar quantity, such as a source or a component of a force. All of it is collective.
class AdaptiveQuadrature {
 public:
  /// The first two must outlive it, and `tables` must be at the points of `quadrature`, up to
  /// degree seven. No region has two formulas.
  AdaptiveQuadrature(const Space& space, const Tabulation& tables,
                     std::span<const RegionalFormula> formulas);

  /// Comes before the first view, and does only what is not yet right for this time.
  void advance_to(double time);
  ProjectedView operator[](int part) const { return {of_cells_[part].data()}; }

  /// The integral of one of the formulas, as it is assembled.
  [[nodiscard]] double total(std::size_t formula) const;
  /// For each formula that no number of boxes resolved.
  void add_warnings(std::vector<std::string>& warnings) const;

 private:
  struct Projection {
    Buffer<Index> cells;
    Buffer<double> values;
  };
  /// A factor that depends on time alone, times a shape. Only a shape that moves is refined again.
  struct Term {
    Formula factor;
    Formula shape;
    Mirrored<Instruction> program;  // Of the shape.
    std::vector<Projection> parts;
    bool is_done = false;
  };
  struct Item {
    RegionalFormula given;
    Mirrored<Instruction> program;
    Mirrored<Index> holds_in;  // For each region, 1 or 0.
    std::vector<Term> terms;
    std::vector<Projection> parts;  // Of their sum.
    bool is_done = false;
    bool is_unresolved = false;
  };
  class Refinement;

  /// Returns whether the item's values have moved to other buffers.
  bool update(Item& item, double time);
  void join_cells(Item& item) const;
  void add_terms(Item& item, std::span<const double> factors, double time) const;

  const Space& space_;
  const Tabulation& tables_;
  double time_ = 0;
  std::vector<Item> items_;
  std::vector<Buffer<const double*>> of_cells_;
};

}  // namespace yoke
