#include "yoke/physics/solids/case.hpp"

#include <algorithm>

#include "yoke/io/errors.hpp"

namespace yoke {
namespace {

using Kind = Entry::Kind;
using namespace std::string_view_literals;

SolidMaterial material_of(const Entry& table, const CaseValues& values, bool may_be_plane) {
  const auto steady = [&](std::string_view key) {
    std::optional<GivenFormula> given = values.formula_if_given(table, key);
    if (given && given->formula.depends_on(Variable::t)) {
      io::refuse("{} cannot depend on t; only loads and displacements may", given->where);
    }
    return given;
  };
  SolidMaterial material;
  material.young = steady("young");
  material.poisson = steady("poisson");
  material.density = steady("density");
  material.expansion = values.formula_if_given(table, "expansion");
  material.body_force = values.vector_if_given(table, "body_force", may_be_plane);
  return material;
}

SolidBoundary boundary_of(const Entry& table, const CaseValues& values, bool may_be_plane) {
  SolidBoundary boundary;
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

}  // namespace

PhysicsKeys with_solid_keys(PhysicsKeys own) {
  own.problem.emplace_back("gravity");
  own.material.insert(own.material.end(),
                      {"young", "poisson", "density", "body_force", "expansion"});
  own.boundary.insert(own.boundary.end(), {"displacement", "traction", "force", "pressure"});
  return own;
}

void SolidCase::read_solid_keys(const Entry& top, const CaseValues& values, bool may_be_plane) {
  if (element == ElementKind::nonconforming) {
    io::refuse(
        "{} must be 'linear' or 'quadratic': nonconforming cells turn against each other "
        "without strain",
        element_where);
  }
  gravity = values.vector_if_given(*top.find("problem"), "gravity", may_be_plane);
  materials = read_groups(top, "material", values, [&](const Entry& table, const CaseValues&) {
    return material_of(table, values, may_be_plane);
  });
  boundaries = read_groups(top, "boundary", values, [&](const Entry& table, const CaseValues&) {
    return boundary_of(table, values, may_be_plane);
  });
}

std::vector<DirichletValues> SolidCase::dirichlet_values() const {
  std::vector<DirichletValues> tables;
  for (const SolidBoundary& boundary : boundaries) {
    DirichletValues& table = tables.emplace_back(boundary);
    table.has_load = boundary.has_load();
    for (int axis = 0; axis < 3; ++axis) {
      if (const auto& value = boundary.displacement[axis])
        table.by_component[axis] = value->formula;
    }
  }
  return tables;
}

}  // namespace yoke
