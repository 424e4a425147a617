#include "yoke/stencil/runtime/problem.hpp"

#include <cmath>
#include <cstdio>

namespace yoke::stencil {
namespace {

/// Calls `visit` with the first corner and the length of each stretch of a row, on several threads.
template <class Visit>
void for_each_stretch(const Box& box, const Visit& visit) {
  constexpr int longest = 512;
  const int in_row = (box.count(0) + longest - 1) / longest;
  const int stretches = in_row * box.count(1) * box.count(2);
#pragma omp parallel for schedule(static) if (box.size() > 10000)
  for (int n = 0; n < stretches; ++n) {
    const int row = n / in_row;
    const Counts first{box.first[0] + n % in_row * longest, box.first[1] + row % box.count(1),
                       box.first[2] + row / box.count(1)};
    std::array<double, longest> room;
    visit(first, std::min(longest, box.last[0] - first[0] + 1), room.data());
  }
}

Box all_corners(const Domain& domain) {
  return {{0, 0, 0}, {domain.cells[0], domain.cells[1], domain.cells[2]}};
}

/// The share of a cell's volume that a corner has.
double share_of(const Domain& domain, const Counts& index) {
  double share = 1;
  for (int axis = 0; axis < domain.axes; ++axis) {
    if (index[axis] == 0 || index[axis] == domain.cells[axis]) share /= 2;
  }
  return share;
}

void add_errors(const Problem& problem, const Values& field, Figures& figures) {
  const Domain& domain = problem.domain;
  Values errors(field.size());
  sample(*problem.exact, domain, all_corners(domain),
         [&](const Counts& first, const double* exact, int count) {
           const std::size_t start = domain.number_of(first);
           for (int n = 0; n < count; ++n)
             errors[start + n] = std::abs(field[start + n] - exact[n]);
         });
  const double largest = *std::max_element(errors.begin(), errors.end());
  double squares = 0;
  std::size_t number = 0;
  for (int k = 0; k <= domain.cells[2] && largest > 0; ++k) {
    for (int j = 0; j <= domain.cells[1]; ++j) {
      for (int i = 0; i <= domain.cells[0]; ++i) {
        const double error = errors[number++] / largest;
        squares += share_of(domain, {i, j, k}) * error * error;
      }
    }
  }
  for (int axis = 0; axis < domain.axes; ++axis) squares *= domain.spacing(domain.cells)[axis];
  figures.max_error = largest;
  figures.l2_error = largest * std::sqrt(squares);
}

double slope_at(const Domain& domain, const Values& field, const Counts& index, int axis) {
  const auto at = [&](int steps) {
    Counts other = index;
    other[axis] += steps;
    return field[domain.number_of(domain.image_of(other))];
  };
  const double h = domain.spacing(domain.cells)[axis];
  if (domain.is_periodic(axis) || index[axis] % domain.cells[axis] != 0) {
    return (at(1) - at(-1)) / (2 * h);
  }
  const int in = index[axis] == 0 ? 1 : -1;
  return in * (4 * at(in) - 3 * at(0) - at(2 * in)) / (2 * h);
}

}  // namespace

double finite_value(const Function& function, const Domain& domain, const Counts& index) {
  const Corner corner = domain.corner(index, domain.spacing(domain.cells));
  const double value = function.at(corner);
  if (std::isfinite(value)) return value;
  std::string message = function.name + " is not finite at ";
  for (int axis = 0; axis < domain.axes; ++axis) {
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%s%c = %g", axis > 0 ? ", " : "", "xyz"[axis],
                  corner.place[axis]);
    message += text.data();
  }
  throw BadProblem(message);
}

std::optional<double> fixed_value(const Problem& problem, const Counts& index) {
  const Domain& domain = problem.domain;
  for (auto face = problem.faces.rbegin(); face != problem.faces.rend(); ++face) {
    if (index[face->axis] == face->end * domain.cells[face->axis] &&
        domain.sides[face->axis][face->end] == Side::value) {
      return finite_value(face->function, domain, domain.image_of(index));
    }
  }
  return {};
}

double ghost_rise(const Problem& problem, int axis, int end, Counts ghost) {
  const Domain& domain = problem.domain;
  if (domain.sides[axis][end] != Side::derivative) return 0;
  ghost[axis] = end * domain.cells[axis];
  for (const Face& face : problem.faces) {
    if (face.axis != axis || face.end != end) continue;
    return 2 * domain.spacing(domain.cells)[axis] *
           finite_value(face.function, domain, domain.image_of(ghost));
  }
  return 0;
}

void sample(const Function& function, const Domain& domain, const Box& box,
            const std::function<void(const Counts& first, const double* row, int count)>& store) {
  const Place h = domain.spacing(domain.cells);
  std::size_t first_fault = domain.corner_count();
  for_each_stretch(box, [&](const Counts& first, int count, double* row) {
    for (int n = 0; n < count; ++n) {
      row[n] = function.at(domain.corner({first[0] + n, first[1], first[2]}, h));
      if (std::isfinite(row[n])) continue;
#pragma omp critical
      first_fault = std::min(first_fault, domain.number_of(first) + n);
      return;
    }
    store(first, row, count);
  });
  if (first_fault < domain.corner_count()) {
    finite_value(function, domain, domain.index_of(first_fault));
  }
}

Values whole_field(const Problem& problem, const std::function<double(const Counts&)>& unknown) {
  const Domain& domain = problem.domain;
  Values field(domain.corner_count());
  const Box unknowns = domain.grid(domain.cells).unknowns();
  for_each_stretch(unknowns, [&](const Counts& first, int count, double* /*room*/) {
    double* const row = &field[domain.number_of(first)];
    for (int n = 0; n < count; ++n) row[n] = unknown({first[0] + n, first[1], first[2]});
  });
  for (int side = 0; side < 2 * domain.axes; ++side) {
    Box face = all_corners(domain);
    const int axis = side / 2;
    face.first[axis] = face.last[axis] = side % 2 * domain.cells[axis];
    for (int k = face.first[2]; k <= face.last[2]; ++k) {
      for (int j = face.first[1]; j <= face.last[1]; ++j) {
        for (int i = face.first[0]; i <= face.last[0]; ++i) {
          const Counts index{i, j, k};
          field[domain.number_of(index)] =
              fixed_value(problem, index).value_or(field[domain.number_of(domain.image_of(index))]);
        }
      }
    }
  }
  return field;
}

Figures figures_of(const Problem& problem, const Values& field) {
  const Domain& domain = problem.domain;
  const auto extremum = [&](Values::const_iterator at) {
    const Counts index = domain.index_of(at - field.begin());
    return Extremum{*at, domain.corner(index, domain.spacing(domain.cells)).place};
  };
  const auto [least, greatest] = std::minmax_element(field.begin(), field.end());
  Figures figures{extremum(least), extremum(greatest), {}, {}};
  if (problem.exact) add_errors(problem, field, figures);
  return figures;
}

Reading read_at(const Domain& domain, const Values& field, const Place& place) {
  const Place h = domain.spacing(domain.cells);
  Reading reading;
  for (int corner = 0; corner < 1 << domain.axes; ++corner) {
    Counts index{};
    double weight = 1;
    for (int axis = 0; axis < domain.axes; ++axis) {
      const double steps = (place[axis] - domain.lower[axis]) / h[axis];
      const int cell = std::clamp(static_cast<int>(steps), 0, domain.cells[axis] - 1);
      const int is_high = corner >> axis & 1;
      index[axis] = cell + is_high;
      weight *= is_high != 0 ? steps - cell : 1 - (steps - cell);
    }
    reading.value += weight * field[domain.number_of(index)];
    for (int axis = 0; axis < domain.axes; ++axis) {
      reading.gradient[axis] += weight * slope_at(domain, field, index, axis);
    }
  }
  return reading;
}

}  // namespace yoke::stencil
