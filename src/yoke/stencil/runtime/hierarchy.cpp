#include "yoke/stencil/runtime/hierarchy.hpp"

#include <limits>

namespace yoke::stencil {
namespace {

std::size_t rounded_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

Step transfer(Kernel kernel, const Grid& grid, const Box& box, const Grid& other, Field to,
              Field from, double keep = 0) {
  Step step = step_of(kernel, grid, box, {to, from}, 0, keep);
  step.other = other;
  return step;
}

}  // namespace

Grid laid_out(const Domain& domain, const Plan& plan, const Counts& cells) {
  Grid grid = domain.grid(cells);
  std::copy(plan.ghosts.begin(), plan.ghosts.end(), grid.ghosts);
  const int colours = plan.colouring.count;
  const std::size_t before = (plan.ghosts[0] + colours - 1) / colours;
  const std::size_t used = before + (std::size_t{1} * cells[0] + plan.ghosts[0]) / colours + 1;
  // A long row's first corner is aligned, and its ghosts end the row before.
  const std::size_t row = rounded_up(used, used > 48 ? 8 : 1);
  const std::size_t plane = row * (cells[1] + 1 + 2 * plan.ghosts[1]);
  const std::size_t margin = rounded_up(before, 32);
  const std::size_t part = rounded_up(margin + plane * (cells[2] + 1 + 2 * plan.ghosts[2]), 32);
  if (part * colours > std::numeric_limits<int>::max()) {
    throw std::length_error("with its ghosts, the grid has more than 2^31 corners");
  }
  grid.row = static_cast<int>(row);
  grid.plane = static_cast<int>(plane);
  grid.part = static_cast<int>(part);
  grid.origin = static_cast<int>(margin + plan.ghosts[1] * row + plan.ghosts[2] * plane);
  grid.size = static_cast<int>(part * colours);
  return grid;
}

std::size_t first_rise(const Grid& grid, int axis) {
  std::size_t count = 0;
  for (int before = 0; before < axis && grid.ghosts[before] > 0; ++before) {
    const Box layers = grid.ghost_layers(before);
    count += std::size_t{2} * layers.count(0) * layers.count(1);
  }
  return count;
}

Step step_of(Kernel kernel, const Grid& grid, const Box& box, std::initializer_list<Field> fields,
             double weight, double keep) {
  Step step{kernel, box,    all_colours, grid, {}, {}, static_cast<int>(fields.size()),
            0,      weight, keep,        0};
  std::copy(fields.begin(), fields.end(), step.fields);
  return step;
}

void add_ghosts(Steps& steps, Kernel kernel, const Grid& grid, Field field,
                std::optional<Field> rises) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.needs_ghosts(axis)) continue;
    Field own = rises.value_or(field);
    if (rises) own.offset += static_cast<long long>(first_rise(grid, axis) * sizeof(double));
    steps.push_back(step_of(kernel, grid, grid.ghost_layers(axis), {field, own}, rises ? 1 : 0));
    steps.back().option = axis;
  }
}

Hierarchy::Hierarchy(const Problem& problem, const Plan& plan, Machine& machine)
    : plan_(plan), machine_(machine), number_bytes_(plan.is_single ? 4 : 8) {
  for (const LevelPlan& level : plan.levels) {
    const Grid grid = laid_out(problem.domain, plan, level.cells);
    const bool is_small =
        grid.unknowns().size() <= plan.small_level || &level == &plan.levels.back();
    levels_.push_back({grid, is_small, {}, {}, {}, {}, {}});
  }
  place_fields(problem.files.size() + plan.tables);
  prepare_data(problem);
}

Field Hierarchy::allocate(std::size_t bytes) {
  bytes_ += bytes;
  return machine_.allocate(bytes);
}

void Hierarchy::place_fields(std::size_t planes) {
  std::vector<Field*> small_fields;
  std::size_t small_bytes = 0;
  const auto place = [&](Field& field, bool is_small, std::size_t bytes) {
    field = is_small ? Field{0, static_cast<long long>(small_bytes)} : allocate(bytes);
    if (!is_small) return;
    small_fields.push_back(&field);
    small_bytes += rounded_up(bytes, 128);
  };
  const std::size_t constants = room_for(static_cast<int>(plan_.levels[0].constants.size()));
  for (Level& level : levels_) {
    const std::size_t bytes = level.grid.size * number_bytes_;
    for (Field* field : {&level.u, &level.f, &level.r}) place(*field, level.is_small, bytes);
    if (!plan_.is_linear && &level != &finest()) place(level.given, level.is_small, bytes);
    place(level.data, level.is_small, constants * number_bytes_ + planes * bytes);
  }
  place(work_, true, krylov_vectors * number_bytes_ * levels_.back().grid.size);
  place(rises_, finest().is_small, first_rise(finest().grid, 3) * sizeof(double));
  small_ = allocate(small_bytes);
  for (Field* field : small_fields) field->buffer = small_.buffer;
  exact_data_ = plan_.is_single
                    ? allocate((constants + planes * finest().grid.size) * sizeof(double))
                    : finest().data;
}

Field Hierarchy::plane_of(const Level& level, std::size_t plane) const {
  const std::size_t constants = room_for(static_cast<int>(plan_.levels[0].constants.size()));
  const std::size_t bytes = (constants + plane * level.grid.size) * number_bytes_;
  return {level.data.buffer, level.data.offset + static_cast<long long>(bytes)};
}

/// The constants of a level, and on the finest the files with their ghosts.
template <class Number>
void Hierarchy::write_data(const Problem& problem, std::size_t number, Field data) {
  const std::vector<double>& constants = plan_.levels[number].constants;
  const Grid& grid = levels_[number].grid;
  const std::size_t files = number == 0 ? problem.files.size() : 0;
  const std::size_t room = room_for(static_cast<int>(constants.size()));
  std::vector<Number> numbers(room + files * grid.size);
  std::copy(constants.begin(), constants.end(), numbers.begin());
  for (std::size_t file = 0; file < files; ++file) {
    Number* const plane = &numbers[room + file * grid.size];
#pragma omp parallel for
    for (int k = -grid.ghosts[2]; k <= grid.cells[2] + grid.ghosts[2]; ++k) {
      for (int j = -grid.ghosts[1]; j <= grid.cells[1] + grid.ghosts[1]; ++j) {
        for (int i = -grid.ghosts[0]; i <= grid.cells[0] + grid.ghosts[0]; ++i) {
          const std::size_t image = problem.domain.number_of(problem.domain.image_of({i, j, k}));
          plane[grid.index(i, j, k, plan_.colouring)] =
              static_cast<Number>((*problem.files[file])[image]);
        }
      }
    }
  }
  machine_.write(data, numbers.data(), numbers.size() * sizeof(Number));
}

void Hierarchy::prepare_data(const Problem& problem) {
  Steps steps;
  for (std::size_t number = 0; number < levels_.size(); ++number) {
    const Level& level = levels_[number];
    const Grid& grid = level.grid;
    plan_.is_single ? write_data<float>(problem, number, level.data)
                    : write_data<double>(problem, number, level.data);
    for (std::size_t file = 0; number > 0 && file < problem.files.size(); ++file) {
      const Level& fine = levels_[number - 1];
      const Field plane = plane_of(level, file);
      steps.push_back(transfer(Kernel::restrict_any, grid, grid.corners(), fine.grid, plane,
                               plane_of(fine, file)));
      steps.back().option = 1;
      for (int axis = 0; axis < problem.domain.axes; ++axis) {
        steps.push_back(
            step_of(Kernel::fill_ghosts, grid, grid.ghost_layers(axis), {plane, plane}, 0, 1));
        steps.back().option = axis;
      }
    }
    if (plan_.tables > 0) {
      steps.push_back(step_of(Kernel::tabulate, grid, grid.unknowns(), {level.data}));
    }
  }
  if (plan_.is_single) write_data<double>(problem, 0, exact_data_);
  if (plan_.is_single && plan_.tables > 0) {
    const Grid& grid = finest().grid;
    steps.push_back(step_of(Kernel::tabulate_double, grid, grid.unknowns(), {exact_data_}));
  }
  machine_.run(steps);
}

Steps Hierarchy::cycle(CycleShape shape) {
  Steps steps;
  add_cycle(steps, 0, shape, plan_.is_linear);
  return steps;
}

/// The first small level hands its steps, and all below, to one kernel.
void Hierarchy::add_cycle(Steps& steps, std::size_t number, CycleShape shape, bool is_from_zero) {
  const Level& level = levels_[number];
  if (!level.is_small || (number > 0 && levels_[number - 1].is_small)) {
    return add_visit(steps, number, shape, is_from_zero);
  }
  const auto [known, is_new] = small_cycles_.try_emplace({shape, is_from_zero});
  if (is_new) {
    Steps own;
    add_visit(own, number, shape, is_from_zero);
    const Field list = allocate(own.size() * sizeof(Step));
    machine_.write(list, own.data(), own.size() * sizeof(Step));
    known->second = step_of(Kernel::small_levels, level.grid, {}, {small_, list});
    known->second.option = static_cast<int>(own.size());
  }
  steps.push_back(known->second);
}

void Hierarchy::add_visit(Steps& steps, std::size_t number, CycleShape shape, bool is_from_zero) {
  const Level& level = levels_[number];
  if (number + 1 == levels_.size()) {
    smooth(steps, number, 0, is_from_zero);
    const bool has_rises = number == 0 && !plan_.is_linear;
    steps.push_back(step_of(Kernel::coarse_solve, level.grid, level.grid.unknowns(),
                            {level.u, level.f, level.data, work_, has_rises ? rises_ : work_},
                            plan_.coarse_rtol, plan_.is_singular ? 1 : 0));
    steps.back().option = plan_.coarse_iterations;
    steps.back().shift = has_rises ? 1 : 0;
    return;
  }
  if (shape == CycleShape::full) {
    smooth(steps, number, 0, is_from_zero);
    descend(steps, number);
    add_cycle(steps, number + 1, shape, plan_.is_linear);
    ascend(steps, number);
    return add_visit(steps, number, CycleShape::v, false);
  }
  smooth(steps, number, plan_.pre, is_from_zero);
  descend(steps, number);
  add_cycle(steps, number + 1, shape, plan_.is_linear);
  if (shape != CycleShape::v && number + 2 < levels_.size()) {
    add_cycle(steps, number + 1, shape == CycleShape::w ? shape : CycleShape::v, false);
  }
  ascend(steps, number);
  smooth(steps, number, plan_.post, false);
}

void Hierarchy::update_ghosts(Steps& steps, std::size_t number) const {
  const bool has_rises = number == 0 && !plan_.is_linear;
  add_ghosts(steps, Kernel::fill_ghosts, levels_[number].grid, levels_[number].u,
             has_rises ? std::optional(rises_) : std::nullopt);
}

void Hierarchy::smooth(Steps& steps, std::size_t number, int sweeps, bool is_from_zero) const {
  const auto& [grid, is_small, u, f, r, data, given] = levels_[number];
  const Box box = grid.unknowns();
  std::vector<int> colours;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    if (plan_.is_jacobi) {
      colours.push_back(all_colours);
      continue;
    }
    for (int n = 0; n < plan_.colouring.count; ++n) colours.push_back(n);
    for (int n = plan_.colouring.count - 1; plan_.is_symmetric_sweep && n >= 0; --n)
      colours.push_back(n);
  }
  if (is_from_zero) {
    const double omega = sweeps > 0 ? plan_.omega : 0;
    steps.push_back(
        step_of(Kernel::start, grid, box, {u, f, data}, omega, plan_.is_jacobi ? omega : 0));
    update_ghosts(steps, number);
  }
  for (std::size_t n = is_from_zero ? 1 : 0; n < colours.size(); ++n) {
    if (plan_.is_jacobi) {
      steps.push_back(step_of(Kernel::jacobi, grid, box, {r, u, f, data}));
      steps.push_back(step_of(Kernel::combine, grid, box, {u, r}, plan_.omega, 1));
    } else {
      steps.push_back(step_of(Kernel::smooth, grid, box, {u, f, data}, plan_.omega));
      steps.back().colour = colours[n];
    }
    update_ghosts(steps, number);
  }
}

bool Hierarchy::is_halved(std::size_t number) const {
  const Counts& fine = plan_.levels[number].cells;
  const Counts& coarse = plan_.levels[number + 1].cells;
  return fine == Counts{2 * coarse[0], 2 * coarse[1], 2 * coarse[2]};
}

void Hierarchy::descend(Steps& steps, std::size_t number) const {
  const Level& fine = levels_[number];
  const auto& [grid, is_small, u, f, r, data, given] = levels_[number + 1];
  steps.push_back(step_of(Kernel::residual, fine.grid, fine.grid.unknowns(),
                          {fine.r, fine.u, fine.f, fine.data}, 1));
  add_ghosts(steps, Kernel::fill_ghosts, fine.grid, fine.r);
  steps.push_back(transfer(is_halved(number) ? Kernel::restrict_halved : Kernel::restrict_any, grid,
                           grid.unknowns(), fine.grid, f, fine.r));
  if (plan_.is_linear) return;
  steps.push_back(transfer(Kernel::interpolate, grid, grid.corners(), fine.grid, u, fine.u));
  update_ghosts(steps, number + 1);
  steps.push_back(step_of(Kernel::residual, grid, grid.unknowns(), {f, u, f, data}, -1));
  steps.push_back(step_of(Kernel::combine, grid, grid.unknowns(), {given, u}, 1, 0));
}

void Hierarchy::ascend(Steps& steps, std::size_t number) const {
  const Level& fine = levels_[number];
  const auto& [grid, is_small, u, f, r, data, given] = levels_[number + 1];
  if (!plan_.is_linear) {
    steps.push_back(step_of(Kernel::combine, grid, grid.unknowns(), {given, u}, 1, -1));
    add_ghosts(steps, Kernel::fill_ghosts, grid, given);
  }
  const Field correction = plan_.is_linear ? u : given;
  // The correction is zero on a `value` side, so the cells that start there change nothing on it.
  Box cells = grid.unknowns();
  std::fill_n(cells.first, 3, 0);
  steps.push_back(is_halved(number)
                      ? transfer(Kernel::prolong_halved, grid, cells, fine.grid, fine.u, correction)
                      : transfer(Kernel::interpolate, fine.grid, fine.grid.unknowns(), grid, fine.u,
                                 correction, 1));
  update_ghosts(steps, number);
}

}  // namespace yoke::stencil
