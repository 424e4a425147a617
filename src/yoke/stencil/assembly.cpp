#include "yoke/stencil/assembly.hpp"

#include <utility>

namespace yoke::stencil {
namespace {

/// One equation, in which ghosts and fixed values are replaced by what they stand for.
class Equation {
 public:
  explicit Equation(const Problem& problem)
      : problem_(problem),
        domain_(problem.domain),
        unknowns_(domain_.grid(domain_.cells).unknowns()) {}

  /// The kernels fill ghosts along x, y and z in turn, so this undoes them from the last axis.
  void add(double weight, Counts index, int axis = 2) {
    for (; axis >= 0; --axis) {
      const int cells = domain_.cells[axis];
      if (axis < domain_.axes && domain_.is_periodic(axis))
        index[axis] = (index[axis] + cells) % cells;
      if (index[axis] >= 0 && index[axis] <= cells) continue;
      const int end = index[axis] < 0 ? 0 : 1;
      const int layer = std::abs(index[axis] - end * cells);
      known_ += weight * layer * ghost_rise(problem_, axis, end, index);
      if (domain_.sides[axis][end] == Side::value) {
        index[axis] = end * cells;
        add(2 * weight, index, axis - 1);
        weight = -weight;
      }
      index[axis] = end == 0 ? layer : cells - layer;
    }
    if (const auto value = fixed_value(problem_, index)) {
      known_ += weight * *value;
    } else {
      terms_.emplace_back(row_of(unknowns_, index), weight);
    }
  }

  /// Appends it, and starts afresh.
  void finish(double source, Rows& rows) {
    HostMatrix& matrix = rows.matrix;
    std::ranges::sort(terms_);
    for (std::size_t n = 0; n < terms_.size(); ++n) {
      if (n > 0 && terms_[n].first == terms_[n - 1].first) {
        matrix.values.back() += terms_[n].second;
      } else {
        matrix.column_of.push_back(terms_[n].first);
        matrix.values.push_back(terms_[n].second);
      }
    }
    matrix.row_starts.push_back(std::ssize(matrix.values));
    rows.rhs.values.push_back(source - std::exchange(known_, 0));
    terms_.clear();
  }

 private:
  const Problem& problem_;
  const Domain& domain_;
  Box unknowns_;
  std::vector<std::pair<Index, double>> terms_;
  double known_ = 0;
};

}  // namespace

Index row_of(const Box& unknowns, const Counts& index) {
  Index row = 0;
  for (int axis = 2; axis >= 0; --axis)
    row = row * unknowns.count(axis) + index[axis] - unknowns.first[axis];
  return row;
}

Rows assemble(const Model& model, const Analysis& analysis, const Problem& problem, Index first,
              Index end) {
  const Domain& domain = problem.domain;
  const Box box = domain.grid(domain.cells).unknowns();
  std::vector<Function> entries;
  for (const Slope& slope : analysis.slopes) {
    entries.push_back(function_of({slope.formula, model.stencil.where}, model));
  }
  Rows rows{{}, {end - first, 1}, {}};
  rows.matrix.rows = end - first;
  rows.matrix.columns = box.size();
  rows.matrix.values.reserve(entries.size() * (end - first));
  rows.matrix.column_of.reserve(entries.size() * (end - first));
  if (problem.initial) rows.guess = rows.rhs;
  Equation equation(problem);
  for (Index row = first; row < end; ++row) {
    const Index line = row / box.count(0);
    const Counts index{box.first[0] + row % box.count(0), box.first[1] + line % box.count(1),
                       box.first[2] + line / box.count(1)};
    for (std::size_t n = 0; n < entries.size(); ++n) {
      const auto [i, j, k] = analysis.slopes[n].offset;
      equation.add(finite_value(entries[n], domain, index),
                   {index[0] + i, index[1] + j, index[2] + k});
    }
    equation.finish(finite_value(problem.source, domain, index), rows);
    if (rows.guess) rows.guess->values.push_back(finite_value(*problem.initial, domain, index));
  }
  return rows;
}

}  // namespace yoke::stencil
