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

  /// The terms that have no unknown. They are then forgotten.
  double take_known() { return std::exchange(known_, 0); }

  /// The sum of all terms, which are then forgotten.
  double take_value(const Values& x) {
    for (const auto& [row, weight] : terms_) known_ += weight * x[row];
    terms_.clear();
    return take_known();
  }

  /// Appends the other terms as a row, and forgets them.
  void finish(double rhs, Rows& rows) {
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
    rows.rhs.values.push_back(rhs);
    terms_.clear();
  }

 private:
  const Problem& problem_;
  const Domain& domain_;
  Box unknowns_;
  std::vector<std::pair<Index, double>> terms_;
  double known_ = 0;
};

Counts moved(const Counts& index, const Counts& offset) {
  return {index[0] + offset[0], index[1] + offset[1], index[2] + offset[2]};
}

Rows room_for_rows(Index count, const Box& unknowns, const Analysis& analysis) {
  Rows rows{{}, {count, 1}, {}};
  rows.matrix.rows = count;
  rows.matrix.columns = unknowns.size();
  rows.matrix.values.reserve(analysis.slopes.size() * count);
  rows.matrix.column_of.reserve(analysis.slopes.size() * count);
  return rows;
}

}  // namespace

Counts corner_of(const Box& unknowns, Index row) {
  const Index line = row / unknowns.count(0);
  return {unknowns.first[0] + row % unknowns.count(0), unknowns.first[1] + line % unknowns.count(1),
          unknowns.first[2] + line / unknowns.count(1)};
}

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
  entries.reserve(analysis.slopes.size());
  for (const Slope& slope : analysis.slopes) {
    entries.push_back(function_of({slope.formula, model.stencil.where}, model));
  }
  Rows rows = room_for_rows(end - first, box, analysis);
  if (problem.initial) rows.guess = rows.rhs;
  Equation equation(problem);
  for (Index row = first; row < end; ++row) {
    const Counts index = corner_of(box, row);
    for (std::size_t n = 0; n < entries.size(); ++n) {
      equation.add(finite_value(entries[n], domain, index),
                   moved(index, analysis.slopes[n].offset));
    }
    equation.finish(finite_value(problem.source, domain, index) - equation.take_known(), rows);
    if (rows.guess) rows.guess->values.push_back(finite_value(*problem.initial, domain, index));
  }
  return rows;
}

Rows linearise(const Model& model, const Analysis& analysis, const Problem& problem,
               const Values& x) {
  const Domain& domain = problem.domain;
  const Box box = domain.grid(domain.cells).unknowns();
  const Place h = domain.spacing(domain.cells);
  const std::vector<Slope>& slopes = analysis.slopes;
  Rows rows = room_for_rows(box.size(), box, analysis);
  Equation equation(problem);
  Values around(slopes.size());
  const Neighbours u = [&](const Counts& offset) {
    return around[std::ranges::find(slopes, offset, &Slope::offset) - slopes.begin()];
  };
  for (Index row = 0; row < box.size(); ++row) {
    const Corner corner = domain.corner(corner_of(box, row), h);
    for (std::size_t n = 0; n < slopes.size(); ++n) {
      equation.add(1, moved(corner.index, slopes[n].offset));
      around[n] = equation.take_value(x);
    }
    for (const auto& [offset, slope] : slopes) {
      equation.add(value_at(slope, model, corner, h, u), moved(corner.index, offset));
    }
    equation.take_known();
    equation.finish(
        problem.source.at(corner) - value_at(model.stencil.formula, model, corner, h, u), rows);
  }
  return rows;
}

}  // namespace yoke::stencil
