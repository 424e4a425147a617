#include "yoke/physics/case/case_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "yoke/core/entry_input.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/file_name.hpp"
#include "yoke/methods/settings_input.hpp"
#include "yoke/physics/case/case_values.hpp"
#include "yoke/physics/diffusion/keys.hpp"
#include "yoke/physics/elasticity/keys.hpp"
#include "yoke/physics/magnetics/keys.hpp"
#include "yoke/physics/stencil/keys.hpp"

namespace yoke {
namespace {

using Kind = Entry::Kind;
using namespace std::string_view_literals;

bool is_setting(const Entry& entry) { return entry.name == "solver" || entry.name == "placement"; }

/// A dotted path leads into a table and changes one key; braces stand for all of it.
void merge(Entry& table, Entry changes) {
  for (Entry& change : changes.items) {
    if (change.key == "mesh.file" || change.key == "mesh.box") {
      const std::string_view displaced = change.name == "file" ? "box" : "file";
      std::erase_if(table.items, [&](const Entry& item) { return item.name == displaced; });
    }
    const auto old = std::ranges::find(table.items, change.name, &Entry::name);
    if (old == table.items.end()) {
      table.items.push_back(std::move(change));
    } else if (old->kind == Kind::table && change.kind == Kind::table && !change.is_braced) {
      merge(*old, std::move(change));
    } else {
      *old = std::move(change);
    }
  }
}

/// Applies the changes, and returns the settings, which are no longer in `top` afterwards.
Settings apply_changes(Entry& top, const CaseChanges& changes) {
  Entry own_settings = top;
  std::erase_if(own_settings.items, [](const Entry& item) { return !is_setting(item); });
  std::erase_if(top.items, is_setting);
  Settings settings;
  change_settings(settings, own_settings);
  if (changes.settings) settings = *changes.settings;

  for (const std::string& assignment : changes.assignments) {
    Entry change = parse_assignment(assignment, changes.option, BareText::formulas_and_paths);
    if (std::ranges::any_of(change.items, is_setting)) {
      override_setting(settings, assignment, changes.option);
    } else {
      merge(top, std::move(change));
    }
  }
  return settings;
}

// In the order of `Physics`. A stencil case, the last, checks its own keys.
constexpr std::array keys_by_physics{&diffusion_keys, &magnetostatics_keys, &elasticity_keys,
                                     &elastodynamics_keys};

std::optional<Physics> physics_of(const Entry& top) {
  const Entry* problem = top.find("problem");
  const Entry* physics = problem != nullptr ? problem->find("physics") : nullptr;
  if (physics == nullptr) return {};
  std::array<std::string_view, keys_by_physics.size() + 1> names;
  std::ranges::transform(keys_by_physics, names.begin(), &PhysicsKeys::physics);
  names.back() = "stencil";
  return static_cast<Physics>(physics->as_choice(names));
}

/// `known` are the keys that `table` has in every physics. With no physics, any one's keys pass.
void check_keys(const Entry& table, std::optional<Physics> physics,
                std::vector<std::string_view> PhysicsKeys::*part,
                std::vector<std::string_view> known = {}) {
  const auto has = [](const std::vector<std::string_view>& keys, std::string_view key) {
    return std::ranges::find(keys, key) != keys.end();
  };
  const PhysicsKeys* own = physics ? keys_by_physics[static_cast<int>(*physics)] : nullptr;
  for (const PhysicsKeys* keys : keys_by_physics) {
    for (const std::string_view key : keys->*part) {
      if ((own == nullptr || keys == own) && !has(known, key)) known.push_back(key);
    }
  }
  for (const Entry& item : table.as_table()) {
    if (own == nullptr || has(known, item.name)) continue;
    std::vector<std::string_view> owners;
    for (const PhysicsKeys* keys : keys_by_physics) {
      if (has(keys->*part, item.name)) owners.push_back(keys->physics);
    }
    if (owners.empty()) continue;
    item.refuse(fmt::format("{} belongs to {}, but problem.physics is '{}'", item.key,
                            fmt::join(owners, " or "), own->physics));
  }
  refuse_other_keys(table, known);
}

void check_keys(const Entry& top, std::optional<Physics> physics) {
  const SolverSettings solver;
  for_each_key(solver, [&](std::string_view key, const auto&...) {
    if (const Entry* item = top.find(key)) item->refuse_unknown_key(fmt::format("solver.{}", key));
  });
  check_keys(
      top, physics, &PhysicsKeys::top,
      {"constants", "mesh", "problem", "material", "boundary", "solver", "placement", "output"});
  for (const Entry& table : groups_under(top, "material")) {
    check_keys(table, physics, &PhysicsKeys::material);
  }
  for (const Entry& table : groups_under(top, "boundary")) {
    check_keys(table, physics, &PhysicsKeys::boundary);
  }
  if (const Entry* output = top.find("output")) {
    check_keys(*output, physics, &PhysicsKeys::output, {"file", "probes"});
  }
  if (const Entry* problem = top.find("problem")) {
    check_keys(*problem, physics, &PhysicsKeys::problem, {"physics", "element"});
  }
}

void read_problem(const Entry& problem, Case& read) {
  required(problem, "physics", R"(physics = "diffusion")");
  read.element_where = fmt::format("{}: problem.element", read.name);
  if (const Entry* element = problem.find("element")) {
    constexpr std::array kinds{ElementKind::linear, ElementKind::quadratic,
                               ElementKind::nonconforming};
    constexpr std::array words{"linear"sv, "quadratic"sv, "nonconforming"sv};
    read.element = kinds[element->as_choice(words)];
    read.element_where = where_of(*element);
    read.names_element = true;
  }
}

CellShape shape_of(const Entry* shape, std::size_t axes) {
  if (shape == nullptr) return axes == 3 ? CellShape::hexahedron : CellShape::quadrilateral;
  constexpr std::array shapes{CellShape::hexahedron, CellShape::tetrahedron,
                              CellShape::quadrilateral, CellShape::triangle};
  constexpr std::array words{"hex"sv, "tet"sv, "quad"sv, "triangle"sv};
  const CellShape chosen = shapes[shape->as_choice(words)];
  const std::size_t needed = CellType{chosen, CellOrder::first}.dimension();
  if (needed != axes) {
    shape->refuse(fmt::format("{} = '{}' needs {} numbers in lower, upper and cells, not {}",
                              shape->key, shape->text, needed, axes));
  }
  return chosen;
}

Box box_of(const Entry& table, const CaseValues& values) {
  refuse_other_keys(table, {"lower", "upper", "cells", "shape"});
  const Entry& cells = required(table, "cells", "cells = [4, 4, 4]");
  const std::size_t axes = items_by_axis(cells, "a list of 2 or 3 counts").size();
  Box box;
  box.shape = shape_of(table.find("shape"), axes);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    box.cells[axis] = values.count(cells.items[axis], key_range::from_one);
    box.upper[axis] = 1;
  }
  const auto read_corner = [&](std::string_view key, Position& corner) {
    const Entry* given = table.find(key);
    if (given == nullptr) return;
    const std::vector<double> coordinates = values.position(*given);
    if (coordinates.size() != axes) {
      given->refuse_for_not_being(fmt::format("a list of {}, as {} is", axes, cells.key));
    }
    std::ranges::copy(coordinates, corner.begin());
  };
  read_corner("lower", box.lower);
  read_corner("upper", box.upper);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const double length = box.upper[axis] - box.lower[axis];
    if (length > 0 && std::isfinite(length)) continue;
    table.refuse(
        fmt::format("{} goes from {} to {} in {}, but upper must lie above lower, at a "
                    "finite distance",
                    table.key, box.lower[axis], box.upper[axis], "xyz"[axis]));
  }
  return box;
}

void read_mesh_table(const Entry& mesh, const CaseValues& values, Case& read) {
  refuse_other_keys(mesh, {"file", "box", "refine", "scale", "touching"});
  if (const Entry* box = mesh.find("box")) {
    if (mesh.find("file") != nullptr) box->refuse("mesh.box and mesh.file exclude each other");
    read.box = box_of(*box, values);
  } else {
    read.mesh_file = path_of(required(mesh, "file", R"(file = "part.msh", or else a box)"));
  }
  if (const Entry* refine = mesh.find("refine")) {
    read.refine = values.count(*refine, key_range::from_zero);
  }
  if (const Entry* scale = mesh.find("scale")) {
    read.scale = values.number(*scale, key_range::positive);
  }
  if (const Entry* touching = mesh.find("touching")) {
    constexpr std::array kinds{Touching::apart};
    read.touching = kinds[touching->as_choice(std::array{"apart"sv})];
  }
}

void read_output(const Entry& table, const CaseValues& values, Case& read) {
  if (const Entry* file = table.find("file")) {
    read.output_file = path_of(*file);
    if (!io::is_named_vtu(*read.output_file))
      file->refuse_for_not_being("a name that ends in .vtu");
  }
  read.matrix_file = array_file_of(table.find("matrix"));
  read.rhs_file = array_file_of(table.find("rhs"));
  const Entry* probes = table.find("probes");
  if (probes == nullptr) return;
  if (probes->kind != Kind::table) {
    probes->refuse_for_not_being("a table such as { corner = [0.6, 0.2] }");
  }
  for (const Entry& probe : probes->items) {
    read.probes.push_back({probe.name, where_of(probe), values.position(probe)});
  }
}

Case case_of(Entry top, const CaseChanges& changes, const std::filesystem::path& folder) {
  Case read;
  read.name = top.place;
  read.settings = apply_changes(top, changes);
  const std::optional<Physics> physics = physics_of(top);
  if (physics == Physics::stencil) {
    read.physics = *physics;
    read_stencil(top, folder, read);
    return read;
  }
  check_keys(top, physics);
  if (physics == Physics::elasticity || physics == Physics::elastodynamics)
    read.element = ElementKind::quadratic;
  read_problem(required(top, "problem", R"([problem] with physics = "diffusion")"), read);
  read.physics = *physics;

  const bool has_time = top.find("time") != nullptr || physics == Physics::elastodynamics;
  const CaseValues values(top.find("constants"), read.physics, has_time);
  read_mesh_table(required(top, "mesh", R"([mesh] with file = "part.msh")"), values, read);
  if (!read.box) read.mesh_file = folder / read.mesh_file;
  if (read.physics == Physics::diffusion) {
    read_diffusion(top, values, read);
  } else if (read.physics == Physics::magnetostatics) {
    read_magnetostatics(top, values, folder, read);
  } else if (read.physics == Physics::elasticity) {
    read_elasticity(top, values, folder, read);
  } else {
    read_elastodynamics(top, values, read);
  }
  if (const Entry* output = top.find("output")) read_output(*output, values, read);
  return read;
}

}  // namespace

Case read_case(const std::filesystem::path& path, const CaseChanges& changes) {
  if (path.extension() == ".msh" || path.stem().extension() == ".msh") {
    io::refuse("{}: this is a mesh; give a case file that names it under [mesh]", path.string());
  }
  return case_of(read_entries(path), changes, path.parent_path());
}

Case parse_case(std::string_view text, std::string_view origin, const CaseChanges& changes) {
  return case_of(parse_entries(text, origin), changes, {});
}

}  // namespace yoke
