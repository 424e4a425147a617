#include "yoke/physics/diffusion_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/core/error.hpp"
#include "yoke/fem/bodies.hpp"
#include "yoke/physics/groups.hpp"

namespace yoke {
namespace {

namespace slot = diffusion_slot;

/// Later tables override earlier ones, key by key.
MaterialTable merged(const Case& given, const std::vector<int>& tables, int dimension) {
  MaterialTable material;
  for (const int t : tables) {
    const MaterialTable& own = given.materials[t];
    const auto axes = std::ssize(own.conductivity);
    if (axes > 1 && axes < dimension) {
      throw InputError(fmt::format("{}: conductivity has {} values, but the mesh has {} axes",
                                   own.where, axes, dimension));
    }
    if (axes > 0) material.conductivity = own.conductivity;
    if (own.reaction) material.reaction = own.reaction;
    if (own.source) material.source = own.source;
    if (own.capacity) material.capacity = own.capacity;
  }
  return material;
}

/// It looks near the corners and at the centre.
bool is_rough_in(const Domain& domain, const Patch& solid, const Formula& conductivity) {
  constexpr double most_contrast = 50;
  if (conductivity.constant()) return false;
  const ShapeLattice& lattice = lattice_of(solid.shape);
  const Position centre = lattice.centre();
  double least = HUGE_VAL;
  double greatest = 0;
  for (int c = 0; c <= lattice.corners; ++c) {
    const Position at = domain.map(solid).at(
        c < lattice.corners ? times(0.4, centre) + times(0.6, lattice.corner[c]) : centre);
    const double value = conductivity(at[0], at[1], at[2], 0);
    least = std::min(least, value), greatest = std::max(greatest, value);
  }
  return greatest > most_contrast * least;
}

std::vector<MaterialTable> add_materials(const Case& given, const Mesh& mesh, const Domain& domain,
                                         FormulaTable& formulas) {
  std::vector<MaterialTable> materials;
  for (const std::vector<int>& tables : tables_of_regions(mesh, groups_of(given.materials))) {
    const MaterialTable& material =
        materials.emplace_back(merged(given, tables, domain.dimension()));
    for (const GivenFormula& axis : material.conductivity) {
      formulas.add(axis, Sign::positive, material.conductivity.size() == 1 ? 3 : 1);
    }
    if (material.conductivity.size() != 1)
      formulas.add({}, Sign::any, 3 - static_cast<int>(material.conductivity.size()));
    formulas.add(material.reaction);
    formulas.add(given.time ? material.capacity : std::nullopt, Sign::not_negative);
    formulas.add(material.source);
    formulas.add({}, Sign::any, 2);
  }
  for (Index s = 0; s < domain.solids(); ++s) {
    const Index region = domain.patches()[s].region;
    const bool conducts = !materials[region].conductivity.empty();
    if (conducts && (!given.time || materials[region].capacity)) continue;
    refuse_lack(given, mesh, domain, s, conducts ? "capacity" : "conductivity");
  }
  return materials;
}

void add_boundaries(const Case& given, const Mesh& mesh, Index first_region, Domain& domain,
                    FormulaTable& formulas) {
  const auto entities = entities_of_boundaries(mesh, domain, groups_of(given.boundaries));
  const auto is_facet = [&](Index entity) {
    return domain.dimension_of_entity(entity) == domain.dimension() - 1;
  };
  int fixing_tables = 0;
  for (Index b = 0; b < std::ssize(entities); ++b) {
    const BoundaryTable& table = given.boundaries[b];
    const bool needs_facets = table.flux || table.convection ||
                              (table.value && given.element == ElementKind::nonconforming);
    if (needs_facets && !std::ranges::all_of(entities[b], is_facet)) {
      throw InputError(fmt::format(
          "{}: {} needs a group of {}", table.where,
          table.value ? "a value with the nonconforming element" : "a flux or convection",
          domain.dimension() == 3 ? "surfaces" : "curves"));
    }
    formulas.add({}, Sign::any, 3);
    formulas.add(table.convection ? std::optional(table.convection->coefficient) : std::nullopt,
                 Sign::not_negative);
    formulas.add({});
    formulas.add(table.flux);
    formulas.add(table.convection ? std::optional(table.convection->ambient) : std::nullopt);
    formulas.add(table.value);
    if (!table.value) continue;
    ++fixing_tables;
    for (const Index entity : entities[b]) domain.fix(entity, first_region + b);
  }
  for (Index b = 0; b < std::ssize(entities); ++b) {
    const BoundaryTable& table = given.boundaries[b];
    for (const Index entity : entities[b]) {
      // Where fixed sides meet, they share the flow.
      const bool shares =
          fixing_tables > 1 && is_facet(entity) && domain.fixed_by(entity) == first_region + b;
      if (table.flux || table.convection || shares) domain.add_side(entity, first_region + b);
    }
  }
}

}  // namespace

DiffusionModel::DiffusionModel(const Case& given, const Mesh& mesh, Domain& domain)
    : first_boundary(static_cast<Index>(mesh.group_sets.size())) {
  check_elements(given, domain);
  const std::vector<MaterialTable> materials = add_materials(given, mesh, domain, formulas);
  // A feature that matters shows in one of a few thousand cells.
  for (Index s = 0; s < domain.solids() && !is_rough; s += 1 + domain.solids() / 5000) {
    const Patch& solid = domain.patches()[s];
    is_rough = is_rough_in(domain, solid, materials[solid.region].conductivity[0].formula);
  }
  add_boundaries(given, mesh, first_boundary, domain, formulas);
  for (Index k = 0; k < (first_boundary + std::ssize(given.boundaries)) * slot::count; ++k) {
    const unsigned bit = formulas.changes(k) ? 1U << k % slot::count : 0;
    matrix_changes = matrix_changes || (bit & slot::of_matrix) != 0;
    load_changes = load_changes || (bit & slot::of_load) != 0;
  }

  const std::vector<Index> bodies = bodies_of(domain);
  std::vector<bool> is_held(bodies.size());
  for (const Patch& patch : domain.patches()) {
    const std::span<const Index> entities = domain.entities_of(patch);
    const bool holds =
        !formulas.is_empty(patch.region * slot::count + slot::reaction) ||
        !formulas.is_empty(patch.region * slot::count + slot::capacity) ||
        std::ranges::any_of(entities, [&](Index entity) { return domain.fixed_by(entity) >= 0; });
    if (holds) is_held[bodies[domain.entity(entities[0]).cell]] = true;
  }
  for (Index s = 0; s < domain.solids(); ++s) {
    if (bodies[s] == s && !is_held[s]) floating_bodies.push_back(s);
    is_one_body = is_one_body && bodies[s] == 0;
  }
}

}  // namespace yoke
