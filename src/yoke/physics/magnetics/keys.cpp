#include "yoke/physics/magnetics/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "yoke/core/settings_keys.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/physics/magnetics/bh_table.hpp"

namespace yoke {
namespace {

using Kind = Entry::Kind;

void refuse_both(const Entry& table, std::string_view one, std::string_view other) {
  if (const Entry* second = table.find(other); second != nullptr && table.find(one) != nullptr) {
    second->refuse(fmt::format("{} and {} exclude each other", table.key_of(one), second->key));
  }
}

NamedGroup group_of(const Entry& entry) {
  if (entry.kind == Kind::number) {
    return {fmt::format("{:.0f}", entry.as_number(key_range::from_zero, true)), where_of(entry)};
  }
  if (entry.kind != Kind::text || entry.text.empty()) {
    entry.refuse_for_not_being("the name or number of a physical group");
  }
  return {entry.text, where_of(entry)};
}

MaterialTable material_of(const Entry& table, const CaseValues& values,
                          const std::filesystem::path& folder) {
  refuse_both(table, "relative_permeability", "bh_curve");
  MaterialTable material;
  material.group = table.name;
  material.where = where_of(table);
  material.relative_permeability = values.formula_if_given(table, "relative_permeability");
  material.current_density = values.vector_if_given(table, "current_density");
  material.remanence = values.vector_if_given(table, "remanence");
  if (const Entry* curve = table.find("bh_curve")) {
    material.bh_file = folder / path_of(*curve);
    material.bh_curve =
        io::at_place(where_of(*curve), [&] { return read_bh_table(material.bh_file); });
  }
  return material;
}

BoundaryTable boundary_of(const Entry& table, const CaseValues& values) {
  BoundaryTable boundary;
  boundary.group = table.name;
  boundary.where = where_of(table);
  boundary.tangential = values.vector_if_given(table, "tangential");
  if (const Entry* is_free = table.find("free")) boundary.is_free = is_free->as_flag();
  if (boundary.is_free) refuse_both(table, "tangential", "free");
  return boundary;
}

Position direction_of(const Entry& list, const CaseValues& values) {
  Position direction{};
  std::ranges::transform(components_of(list), direction.begin(),
                         [&](const Entry& item) { return values.number(item, key_range::finite); });
  if (direction == Position{}) list.refuse_for_not_being("a direction that is not zero");
  return direction;
}

CoilTable coil_of(const Entry& table, const CaseValues& values) {
  refuse_other_keys(table, {"ampere_turns", "turns", "inlet", "outlet", "axis"});
  CoilTable coil;
  coil.group = table.name;
  coil.where = where_of(table);
  coil.ampere_turns =
      values.number(required(table, "ampere_turns", "ampere_turns = 1000"), key_range::finite);
  if (const Entry* turns = table.find("turns")) {
    coil.turns = values.number(*turns, key_range::positive);
  }
  if (const Entry* axis = table.find("axis")) {
    refuse_both(table, "inlet", "axis");
    refuse_both(table, "outlet", "axis");
    coil.axis = direction_of(*axis, values);
    return coil;
  }
  coil.inlet = group_of(
      required(table, "inlet", R"(inlet = "inlet", or axis = [0, 0, 1] for a closed coil)"));
  const Entry& outlet = required(table, "outlet", R"(outlet = "outlet")");
  coil.outlet = group_of(outlet);
  if (coil.inlet->group == coil.outlet->group) {
    outlet.refuse(
        fmt::format("{} is the inlet too; give a closed coil an axis in their place", outlet.key));
  }
  return coil;
}

void read_nonlinear(const Entry& table, const CaseValues& values, NonlinearSettings& settings) {
  refuse_other_keys(table, {"rtol", "max_iterations"});
  if (const Entry* rtol = table.find("rtol")) {
    constexpr KeyRange range{std::numeric_limits<double>::min(), 1, "a number above 0, up to 1"};
    settings.rtol = values.number(*rtol, range);
  }
  if (const Entry* most = table.find("max_iterations")) {
    settings.max_iterations = values.count(*most, key_range::from_one);
  }
}

std::vector<NamedGroup> distinct_groups_of(const Entry& list) {
  if (list.kind != Kind::list) list.refuse_for_not_being(R"(a list of groups such as ["pole"])");
  std::vector<NamedGroup> bodies;
  for (const Entry& item : list.items) {
    NamedGroup body = group_of(item);
    if (std::ranges::find(bodies, body.group, &NamedGroup::group) != bodies.end()) {
      item.refuse(fmt::format("{} names {} twice", list.key, io::quote(body.group)));
    }
    bodies.push_back(std::move(body));
  }
  return bodies;
}

}  // namespace

const PhysicsKeys magnetostatics_keys{
    .physics = "magnetostatics",
    .top = {"coil", "nonlinear"},
    .problem = {},
    .material = {"relative_permeability", "bh_curve", "current_density", "remanence"},
    .boundary = {"tangential", "free"},
    .output = {"exact", "matrix", "rhs", "forces", "gradient", "coords"}};

void read_magnetostatics(const Entry& top, const CaseValues& values,
                         const std::filesystem::path& folder, Case& read) {
  if (read.element != ElementKind::linear) {
    io::refuse("{} must be 'linear': magnetostatics has edge elements of the lowest order only",
               read.element_where);
  }
  read.element = ElementKind::edge;
  for (const Entry& table : groups_under(top, "material")) {
    read.materials.push_back(material_of(table, values, folder));
  }
  for (const Entry& table : groups_under(top, "boundary")) {
    read.boundaries.push_back(boundary_of(table, values));
  }
  for (const Entry& table : groups_under(top, "coil")) read.coils.push_back(coil_of(table, values));
  if (const Entry* table = top.find("nonlinear")) read_nonlinear(*table, values, read.nonlinear);
  if (const Entry* output = top.find("output")) {
    read.exact_potential = values.vector_if_given(*output, "exact");
    if (const Entry* forces = output->find("forces")) read.forces = distinct_groups_of(*forces);
    read.gradient_file = array_file_of(output->find("gradient"));
    read.coords_file = array_file_of(output->find("coords"));
  }
}

}  // namespace yoke
