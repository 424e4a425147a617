#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "yoke/stencil/runtime/step.hpp"

// A problem on a grid, apart from its operator, which only the kernels know.
namespace yoke::stencil {

using Counts = std::array<int, 3>;
using Place = std::array<double, 3>;

struct Corner {
  Counts index;
  Place place;
};

/// The finest grid. Arrays of its corners have x fastest, and include periodic images.
struct Domain {
  int axes = 0;
  Counts cells = {};
  Place lower = {};
  Place upper = {};
  std::array<std::array<Side, 2>, 3> sides = {};

  [[nodiscard]] bool is_periodic(int axis) const { return sides[axis][0] == Side::periodic; }

  [[nodiscard]] Place spacing(const Counts& level) const {
    Place h{};
    for (int axis = 0; axis < axes; ++axis) h[axis] = (upper[axis] - lower[axis]) / level[axis];
    return h;
  }

  [[nodiscard]] Corner corner(const Counts& index, const Place& h) const {
    Corner corner{index, {}};
    for (int axis = 0; axis < axes; ++axis) {
      corner.place[axis] =
          index[axis] == cells[axis] ? upper[axis] : lower[axis] + index[axis] * h[axis];
    }
    return corner;
  }

  [[nodiscard]] std::size_t corner_count() const { return number_of(cells) + 1; }

  [[nodiscard]] std::size_t number_of(const Counts& index) const {
    return index[0] + (cells[0] + 1) * (index[1] + std::size_t{1} * (cells[1] + 1) * index[2]);
  }

  [[nodiscard]] Counts index_of(std::size_t number) const {
    const auto row = static_cast<int>(number / (cells[0] + 1));
    return {static_cast<int>(number % (cells[0] + 1)), row % (cells[1] + 1), row / (cells[1] + 1)};
  }

  /// The corner whose coefficients a ghost has: its periodic or mirror image.
  [[nodiscard]] Counts image_of(Counts index) const {
    for (int axis = 0; axis < axes; ++axis) {
      const int n = cells[axis];
      int& i = index[axis];
      if (i >= 0 && i < n) continue;
      i = is_periodic(axis) ? (i % n + n) % n : n - std::abs(n - std::abs(i) % (2 * n));
    }
    return index;
  }

  [[nodiscard]] std::size_t number_near(const Counts& index, const Counts& offset) const {
    return number_of(image_of({index[0] + offset[0], index[1] + offset[1], index[2] + offset[2]}));
  }

  /// A level's shape, with no layout yet.
  [[nodiscard]] Grid grid(const Counts& level) const {
    Grid grid{};
    const Place h = spacing(level);
    for (int axis = 0; axis < 3; ++axis) {
      grid.cells[axis] = level[axis];
      grid.lower[axis] = lower[axis];
      grid.spacing[axis] = h[axis];
      for (const int end : {0, 1}) {
        grid.sides[axis][end] = axis < axes ? sides[axis][end] : Side::derivative;
      }
    }
    return grid;
  }
};

/// A function of the problem that is not finite where it is needed.
class BadProblem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Function {
  std::string name;  // Starts a message about it.
  std::function<double(const Corner&)> at;
};

/// The value or the outward derivative on one side.
struct Face {
  int axis;
  int end;
  Function function;
};

using Values = std::vector<double>;

struct Problem {
  Domain domain;
  Function source;
  std::vector<Face> faces;  // Where values meet, the later wins. A missing derivative is zero.
  std::optional<Function> initial;
  std::optional<Function> exact;
  std::vector<std::shared_ptr<const Values>> files;  // Those that the kernels read.
};

/// Throws BadProblem.
double finite_value(const Function& function, const Domain& domain, const Counts& index);

/// The value at a corner of a `value` side, or nothing at an unknown.
std::optional<double> fixed_value(const Problem& problem, const Counts& index);

/// By how much the first ghost beyond a `derivative` side exceeds its mirror image.
double ghost_rise(const Problem& problem, int axis, int end, Counts ghost);

/// Gives `store` the function's value at each corner of the box, on several threads.
/// Throws BadProblem.
void sample(const Function& function, const Domain& domain, const Box& box,
            const std::function<void(const Counts& first, const double* row, int count)>& store);

/// All corners, with the values on the sides. `unknown` is called for the others, on several
/// threads.
Values whole_field(const Problem& problem, const std::function<double(const Counts&)>& unknown);

struct Extremum {
  double value;
  Place place;
};

struct Figures {
  Extremum least;
  Extremum greatest;
  std::optional<double> max_error;
  std::optional<double> l2_error;
};

Figures figures_of(const Problem& problem, const Values& field);

struct Reading {
  double value = 0;
  Place gradient = {};
};

/// Interpolates the corners' values, and their differences of second order.
Reading read_at(const Domain& domain, const Values& field, const Place& place);

}  // namespace yoke::stencil
