#include "yoke/stencil/model.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <set>

#include "yoke/core/error.hpp"

namespace yoke::stencil {
namespace {

constexpr int most_neighbours = 343;
constexpr std::int64_t most_nodes = 200000;
constexpr double rounding = 1e-12;

void collect(const Formula& formula, std::set<Variable>& seen, std::vector<Variable>& variables) {
  if (formula.operation() == Operation::variable && seen.insert(formula.variable()).second) {
    variables.push_back(formula.variable());
  }
  for (const Formula& argument : formula.arguments()) collect(argument, seen, variables);
}

bool is_unknown(Variable variable) {
  const auto value = grid_value_of(variable);
  return value && value->field == 0;
}

/// By its form, since the derivative of a step such as floor(u) does not show it.
bool is_affine(const Formula& formula) {
  const std::span<const Formula> parts = formula.arguments();
  switch (formula.operation()) {
    case Operation::variable:
      return true;
    case Operation::add:
    case Operation::subtract:
    case Operation::negate:
      return std::ranges::all_of(parts, is_affine);
    case Operation::multiply:
      return uses_unknown(parts[1]) ? !uses_unknown(parts[0]) && is_affine(parts[1])
                                    : is_affine(parts[0]);
    case Operation::divide:
      return !uses_unknown(parts[1]) && is_affine(parts[0]);
    case Operation::choose:
      return !uses_unknown(parts[0]) && is_affine(parts[1]) && is_affine(parts[2]);
    default:
      return !uses_unknown(formula);
  }
}

double fraction_of(double value) { return value - std::floor(value); }

/// Unknowns that are spread evenly but on no lattice.
std::vector<Corner> samples_of(const Domain& domain) {
  constexpr Place strides{std::numbers::phi, std::numbers::sqrt2, std::numbers::sqrt3};
  const Box box = domain.grid(domain.cells).unknowns();
  std::vector<Corner> samples;
  for (int n = 1; n <= 64; ++n) {
    Counts index{};
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] =
          box.first[axis] + static_cast<int>(box.count(axis) * fraction_of(n * strides[axis]));
    }
    samples.push_back(domain.corner(index, domain.spacing(domain.cells)));
  }
  return samples;
}

Colouring colouring_of(const std::vector<Slope>& slopes) {
  for (int count = 1;; ++count) {
    for (int steps = 0; steps < count * count; ++steps) {
      const Colouring tried{count, steps % count, steps / count};
      const auto is_alike = [&](const Slope& slope) {
        const auto [i, j, k] = slope.offset;
        return (i + tried.step_y * j + tried.step_z * k) % count == 0;
      };
      if (std::none_of(slopes.begin() + 1, slopes.end(), is_alike)) return tried;
    }
  }
}

[[noreturn]] void refuse(const Model& model, const std::string& cause) {
  throw InputError(model.stencil.where + ": " + cause);
}

void find_slopes(const Model& model, Analysis& analysis) {
  const Formula& stencil = model.stencil.formula;
  analysis.slopes = {{{}, stencil.derivative(variable_of({}))}};
  std::fill_n(analysis.ghosts.begin(), model.domain.axes, 1);
  std::int64_t nodes = analysis.slopes[0].formula.nodes();
  for (const Variable variable : variables_in(stencil)) {
    const auto value = grid_value_of(variable);
    analysis.has_spacings = analysis.has_spacings || axis_of_spacing(variable);
    if (!value) continue;
    for (int axis = 0; axis < 3; ++axis) {
      analysis.ghosts[axis] = std::max(analysis.ghosts[axis], std::abs(value->offset[axis]));
    }
    if (value->field > 0 && std::ranges::count(analysis.fields, value->field) == 0) {
      analysis.fields.push_back(value->field);
    }
    if (value->field > 0 || value->offset == Counts{}) continue;
    analysis.slopes.push_back({value->offset, stencil.derivative(variable)});
    nodes += analysis.slopes.back().formula.nodes();
    if (std::ssize(analysis.slopes) > most_neighbours) {
      refuse(model, "a stencil may have " + std::to_string(most_neighbours) + " points at most");
    }
  }
  if (nodes > most_nodes) refuse(model, "its derivatives are too large to be compiled");
  for (int axis = 0; axis < model.domain.axes; ++axis) {
    if (model.domain.cells[axis] >= analysis.ghosts[axis]) continue;
    refuse(model, "it reaches " + std::to_string(analysis.ghosts[axis]) + " corners along " +
                      "xyz"[axis] + ", which is more than the grid has cells there");
  }
}

void check_centre(const Model& model, Analysis& analysis) {
  const Place h = model.domain.spacing(model.domain.cells);
  bool has_centre = false;
  for (const Corner& corner : samples_of(model.domain)) {
    double largest = 0;
    for (const Slope& slope : analysis.slopes) {
      largest = std::max(largest, std::abs(value_at(slope.formula, model, corner, h)));
    }
    const double centre = std::abs(value_at(analysis.slopes[0].formula, model, corner, h));
    has_centre = has_centre || !std::isfinite(centre) || centre > 1e-15 * largest;
    analysis.fits_single = analysis.fits_single && centre > 1e-12 && largest < 1e20;
  }
  if (has_centre) return;
  refuse(model, "column " + std::to_string(model.centre_column) +
                    ": the coefficient of u itself is zero, so no point can be solved for its own "
                    "value; the stencil needs a centre, as in 2*u - u[-1] - u[1]");
}

/// Of the centre and its neighbours along the axes. Whole lines are sampled, since one thin layer
/// can cut off an island.
double contrast_of(const Model& model, const Analysis& analysis) {
  const Domain& domain = model.domain;
  const Place h = domain.spacing(domain.cells);
  const Box box = domain.grid(domain.cells).unknowns();
  std::vector<Corner> samples = samples_of(domain);
  for (int axis = 0; axis < domain.axes; ++axis) {
    Counts index = samples[axis].index;
    const int stride = 1 + box.count(axis) / 4096;
    for (index[axis] = box.first[axis]; index[axis] <= box.last[axis]; index[axis] += stride) {
      samples.push_back(domain.corner(index, h));
    }
  }
  double contrast = 1;
  for (const Slope& slope : analysis.slopes) {
    const auto [i, j, k] = slope.offset;
    if (std::abs(i) + std::abs(j) + std::abs(k) > 1 || is_level_constant(slope.formula)) continue;
    std::vector<double> sizes;
    for (const Corner& corner : samples) {
      const double size = std::abs(value_at(slope.formula, model, corner, h));
      if (size > 0 && std::isfinite(size)) sizes.push_back(size);
    }
    if (sizes.empty()) continue;
    const double largest = std::ranges::max(sizes);
    // Away from the centre, rounding may leave so much of a coefficient that is zero.
    const double least = slope.offset == Counts{} ? 0 : 1e-15 * largest;
    for (const double size : sizes) {
      if (size > least) contrast = std::max(contrast, largest / size);
    }
  }
  return contrast;
}

bool is_symmetric_inside(const Model& model, const Analysis& analysis) {
  const Domain& domain = model.domain;
  const Place h = domain.spacing(domain.cells);
  for (const Slope& slope : analysis.slopes) {
    const auto [i, j, k] = slope.offset;
    const auto opposite = std::ranges::find(analysis.slopes, Counts{-i, -j, -k}, &Slope::offset);
    if (opposite == analysis.slopes.end()) return false;
    for (const Corner& here : samples_of(domain)) {
      const Counts there{here.index[0] + i, here.index[1] + j, here.index[2] + k};
      if (domain.image_of(there) != there) continue;
      const double out = value_at(slope.formula, model, here, h);
      const double back = value_at(opposite->formula, model, domain.corner(there, h), h);
      if (std::abs(out - back) > rounding * std::abs(out + back)) return false;
    }
  }
  return true;
}

/// Whether every row adds up to zero.
bool annuls_constants(const Model& model, const Analysis& analysis) {
  const Domain& domain = model.domain;
  const Place h = domain.spacing(domain.cells);
  for (std::size_t n = 0; n < (analysis.is_uniform ? 1 : domain.corner_count()); ++n) {
    const Corner corner = domain.corner(domain.index_of(n), h);
    double sum = 0;
    double sizes = 0;
    for (const Slope& slope : analysis.slopes) {
      const double entry = value_at(slope.formula, model, corner, h);
      sum += entry;
      sizes += std::abs(entry);
    }
    if (!(std::abs(sum) <= 1e-15 * sizes)) return false;
  }
  return true;
}

}  // namespace

std::vector<Variable> variables_in(const Formula& formula) {
  std::set<Variable> seen;
  std::vector<Variable> variables;
  collect(formula, seen, variables);
  return variables;
}

bool uses_unknown(const Formula& formula) {
  if (formula.operation() == Operation::variable) return is_unknown(formula.variable());
  return std::ranges::any_of(formula.arguments(), uses_unknown);
}

bool is_level_constant(const Formula& formula) {
  if (formula.operation() == Operation::variable) {
    return axis_of_spacing(formula.variable()).has_value();
  }
  return std::ranges::all_of(formula.arguments(), is_level_constant);
}

double value_at(const Formula& formula, const Model& model, const Corner& corner, const Place& h,
                const Neighbours& u) {
  const std::span<const Formula> parts = formula.arguments();
  const auto part = [&](int number) { return value_at(parts[number], model, corner, h, u); };
  if (parts.size() == 3) return part(part(0) != 0 ? 1 : 2);
  if (!parts.empty())
    return result_of(formula.operation(), part(0), parts.size() > 1 ? part(1) : 0);
  if (const auto number = formula.constant()) return *number;
  if (const auto axis = axis_of_spacing(formula.variable())) return h[*axis];
  const auto value = grid_value_of(formula.variable());
  if (!value) return corner.place[static_cast<int>(formula.variable())];
  if (value->field == 0 && u) return u(value->offset);
  const std::size_t number = model.domain.number_near(corner.index, value->offset);
  if (value->field > 0) return (*model.files[value->field - 1])[number];
  return 0.25 * (1 + fraction_of(static_cast<double>(number) * std::numbers::e));
}

Analysis analyse(const Model& model) {
  Analysis analysis;
  const Formula& stencil = model.stencil.formula;
  analysis.is_linear = is_affine(stencil);
  analysis.source = model.source.formula;
  if (analysis.is_linear) {
    analysis.source = analysis.source - substituted(stencil, [](Variable variable) {
                        return is_unknown(variable) ? Formula(0) : Formula(variable);
                      });
  }
  find_slopes(model, analysis);
  check_centre(model, analysis);
  analysis.colouring = colouring_of(analysis.slopes);
  analysis.is_uniform = std::ranges::all_of(analysis.slopes, is_level_constant, &Slope::formula);
  analysis.contrast = contrast_of(model, analysis);
  analysis.is_symmetric_inside = is_symmetric_inside(model, analysis);
  analysis.is_symmetric = analysis.is_symmetric_inside;
  bool has_values = false;
  for (int axis = 0; axis < model.domain.axes; ++axis) {
    for (const Side side : model.domain.sides[axis]) {
      has_values = has_values || side == Side::value;
      // Mirrors, and coefficients that need not repeat, make rows near a side unlike their columns.
      const bool keeps_symmetry = side == Side::value
                                      ? analysis.ghosts[axis] == 1
                                      : side == Side::periodic && analysis.is_uniform;
      analysis.is_symmetric = analysis.is_symmetric && keeps_symmetry;
    }
  }
  analysis.is_singular = analysis.is_linear && !has_values && annuls_constants(model, analysis);
  return analysis;
}

Place strengths(const Model& model, const Analysis& analysis, const Counts& cells) {
  const Place h = model.domain.spacing(cells);
  Place totals{};
  for (const Corner& corner : samples_of(model.domain)) {
    // What the stencil makes of a field that alternates along one axis only.
    Place own{};
    for (const Slope& slope : analysis.slopes) {
      const double entry = value_at(slope.formula, model, corner, h);
      for (int axis = 0; axis < 3; ++axis) own[axis] += slope.offset[axis] % 2 != 0 ? entry : 0;
    }
    const double sum = std::abs(own[0]) + std::abs(own[1]) + std::abs(own[2]);
    for (int axis = 0; axis < 3 && std::isnormal(sum); ++axis)
      totals[axis] += std::abs(own[axis]) / sum;
  }
  return totals;
}

Function function_of(const Given& given, const Model& model) {
  const Place h = model.domain.spacing(model.domain.cells);
  const Formula formula = substituted(given.formula, [&](Variable variable) {
    const auto axis = axis_of_spacing(variable);
    return axis ? Formula(h[*axis]) : Formula(variable);
  });
  if (std::ranges::any_of(variables_in(formula), [](Variable v) { return v > Variable::t; })) {
    return {given.where, [=, &model](const Corner& at) { return value_at(formula, model, at, h); }};
  }
  return {given.where, [program = formula.compile()](const Corner& at) {
            return evaluate(program.data(), at.place[0], at.place[1], at.place[2], 0);
          }};
}

Problem problem_of(const Model& model, const Analysis& analysis) {
  Problem problem{
      model.domain, function_of({analysis.source, model.source.where}, model), {}, {}, {}, {}};
  for (const auto& [axis, end, given] : model.faces) {
    problem.faces.push_back({axis, end, function_of(given, model)});
  }
  if (model.initial) problem.initial = function_of(*model.initial, model);
  if (model.exact) problem.exact = function_of(*model.exact, model);
  for (const int field : analysis.fields) problem.files.push_back(model.files[field - 1]);
  return problem;
}

}  // namespace yoke::stencil
