#include "yoke/physics/elasticity/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "yoke/core/entry_input.hpp"
#include "yoke/core/settings_keys.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/physics/case/case_file.hpp"

namespace yoke {
namespace {

using Kind = Entry::Kind;
using namespace std::string_view_literals;

MaterialTable material_of(const Entry& table, const CaseValues& values, bool may_be_plane) {
  const auto steady = [&](std::string_view key) {
    std::optional<GivenFormula> given = values.formula_if_given(table, key);
    if (given && given->formula.depends_on(Variable::t)) {
      io::refuse("{} cannot depend on t; only loads and displacements may", given->where);
    }
    return given;
  };
  MaterialTable material;
  material.group = table.name;
  material.where = where_of(table);
  material.young = steady("young");
  material.poisson = steady("poisson");
  material.density = steady("density");
  material.expansion = values.formula_if_given(table, "expansion");
  material.body_force = values.vector_if_given(table, "body_force", may_be_plane);
  return material;
}

BoundaryTable boundary_of(const Entry& table, const CaseValues& values, bool may_be_plane) {
  BoundaryTable boundary;
  boundary.group = table.name;
  boundary.where = where_of(table);
  if (const Entry* given = table.find("displacement"); given && given->kind == Kind::list) {
    std::ranges::copy(values.vector_if_given(table, "displacement", may_be_plane),
                      boundary.displacement.begin());
  } else if (given != nullptr) {
    if (given->kind != Kind::table) given->refuse_for_not_being("a table such as { x = 0, y = 0 }");
    const std::vector axes{"x"sv, "y"sv, "z"sv};
    refuse_other_keys(*given, axes);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      boundary.displacement[axis] = values.formula_if_given(*given, axes[axis]);
    }
  }
  boundary.traction = values.vector_if_given(table, "traction", may_be_plane);
  boundary.force = values.vector_if_given(table, "force", may_be_plane);
  for (const auto& [formula, where] : boundary.force) {
    if (formula.depends_on(Variable::x) || formula.depends_on(Variable::y) ||
        formula.depends_on(Variable::z)) {
      io::refuse("{} is a total, so it cannot depend on x, y or z; a traction can", where);
    }
  }
  boundary.pressure = values.formula_if_given(table, "pressure");
  return boundary;
}

void read_tables(const Entry& top, const CaseValues& values, bool may_be_plane, Case& read) {
  if (read.element == ElementKind::nonconforming) {
    io::refuse(
        "{} must be 'linear' or 'quadratic': nonconforming cells turn against each other "
        "without strain",
        read.element_where);
  }
  read.gravity = values.vector_if_given(*top.find("problem"), "gravity", may_be_plane);
  for (const Entry& table : groups_under(top, "material")) {
    read.materials.push_back(material_of(table, values, may_be_plane));
  }
  for (const Entry& table : groups_under(top, "boundary")) {
    read.boundaries.push_back(boundary_of(table, values, may_be_plane));
  }
}

bool have_same_mesh(const Case& one, const Case& other) {
  if (one.scale != other.scale || one.box.has_value() != other.box.has_value()) return false;
  if (one.box) {
    return one.box->lower == other.box->lower && one.box->upper == other.box->upper &&
           one.box->cells == other.box->cells && one.box->shape == other.box->shape;
  }
  std::error_code absent;
  return one.mesh_file == other.mesh_file ||
         std::filesystem::equivalent(one.mesh_file, other.mesh_file, absent);
}

Case heat_case_of(const Entry& table, const std::filesystem::path& folder, const Case& read) {
  refuse_other_keys(table, {"case"});
  const Entry& name = required(table, "case", R"(case = "heat.toml")");
  const std::filesystem::path path = folder / path_of(name);
  return io::at_place(where_of(name), [&] {
    // Looked at first, since a case that names itself would be read for ever.
    const Entry top = read_entries(path);
    const Entry* problem = top.find("problem");
    const Entry* physics = problem != nullptr ? problem->find("physics") : nullptr;
    if (physics == nullptr || physics->text != "diffusion") {
      io::refuse("{} must be a case with problem.physics = 'diffusion'", path.string());
    }
    Case heat = read_case(path);
    if (!have_same_mesh(heat, read)) {
      io::refuse("{} has another mesh; give both cases the same mesh.file or mesh.box, and scale",
                 path.string());
    }
    return heat;
  });
}

void read_checkpoint(const Entry& table, const CaseValues& values, Dynamics& dynamics) {
  refuse_other_keys(table, {"file", "every"});
  dynamics.checkpoint_file = path_of(required(table, "file", R"(file = "run.checkpoint")"));
  if (const Entry* every = table.find("every")) {
    dynamics.checkpoint_every = values.count(*every, key_range::from_one);
  }
}

const std::vector material_keys{"young"sv, "poisson"sv, "density"sv, "body_force"sv, "expansion"sv};
const std::vector boundary_keys{"displacement"sv, "traction"sv, "force"sv, "pressure"sv};

}  // namespace

const PhysicsKeys elasticity_keys{
    .physics = "elasticity",
    .top = {},
    .problem = {"plane", "temperature", "reference_temperature", "gravity"},
    .material = material_keys,
    .boundary = boundary_keys,
    .output = {"exact", "matrix", "rhs", "coords"}};

const PhysicsKeys elastodynamics_keys{.physics = "elastodynamics",
                                      .top = {"initial", "time", "checkpoint"},
                                      .problem = {"gravity"},
                                      .material = material_keys,
                                      .boundary = boundary_keys,
                                      .output = {"every"}};

void read_elasticity(const Entry& top, const CaseValues& values,
                     const std::filesystem::path& folder, Case& read) {
  read_tables(top, values, true, read);
  Statics& statics = read.statics;
  const Entry& problem = *top.find("problem");
  statics.plane_where = fmt::format("{}: problem.plane", read.name);
  if (const Entry* plane = problem.find("plane")) {
    statics.plane = static_cast<Plane>(plane->as_choice(std::array{"stress"sv, "strain"sv}));
    statics.plane_where = where_of(*plane);
  }
  if (const Entry* given = problem.find("temperature"); given && given->kind == Kind::table) {
    statics.heat = std::make_shared<const Case>(heat_case_of(*given, folder, read));
  } else if (given != nullptr) {
    statics.temperature = values.formula(*given);
  }
  statics.reference_temperature = values.formula_if_given(problem, "reference_temperature");
  if (const Entry* output = top.find("output")) {
    statics.exact = values.vector_if_given(*output, "exact", true);
    read.coords_file = array_file_of(output->find("coords"));
  }
}

void read_elastodynamics(const Entry& top, const CaseValues& values, Case& read) {
  read_tables(top, values, false, read);
  Dynamics& dynamics = read.dynamics;
  const Entry& time = required(top, "time", "[time] with end = 0.001");
  refuse_other_keys(time, {"end", "step", "precision"});
  read.time = time_span_of(time, values);
  if (const Entry* step = time.find("step")) dynamics.step_where = where_of(*step);
  if (const Entry* precision = time.find("precision")) {
    dynamics.is_single = precision->as_choice(std::array{"double"sv, "single"sv}) == 1;
  }
  if (const Entry* initial = top.find("initial")) {
    refuse_other_keys(*initial, {"displacement", "velocity"});
    dynamics.displacement = values.vector_if_given(*initial, "displacement");
    dynamics.velocity = values.vector_if_given(*initial, "velocity");
  }
  if (const Entry* checkpoint = top.find("checkpoint")) {
    read_checkpoint(*checkpoint, values, dynamics);
  }
  const Entry* output = top.find("output");
  if (const Entry* every = output != nullptr ? output->find("every") : nullptr) {
    dynamics.output_every = values.count(*every, key_range::from_one);
  }
}

}  // namespace yoke
